//! The inner loops of ZipWriteStream and ZipEncoder: finding matches, and writing their codes.
//! The choices made are the image's own, so the output is the same with or without the plugin.

use super::codes::{self, DISTANCE_CODES, LITERAL_CODES, MAX_MATCH, MIN_MATCH, WINDOW};

const HASH_SHIFT: usize = 5;

#[derive(Clone, Copy)]
struct Match {
    position: usize,
    length: usize,
}

pub struct Deflater<'a> {
    pub text: &'a [u8],
    /// How much of the text has been written.
    pub text_end: usize,
    /// The latest position with each hash, and for each position the one before it.
    pub hash_heads: &'a mut [u32; WINDOW],
    pub hash_tails: &'a mut [u32; WINDOW],
    pub hash: usize,
    pub position: usize,
    /// A byte where the distance is zero, and otherwise a match's length beyond the shortest.
    pub literals: &'a mut [u8],
    /// At least as many as there are literals.
    pub distances: &'a mut [u32],
    pub literal_frequencies: &'a mut [u32; LITERAL_CODES],
    pub distance_frequencies: &'a mut [u32; DISTANCE_CODES],
    pub literal_count: usize,
    pub match_count: usize,
    pub chain_length: usize,
    pub good_match: usize,
}

impl Deflater<'_> {
    /// Encodes the text up to `last`. Answers whether it stopped early to have the block written.
    pub fn deflate_through(&mut self, last: usize) -> bool {
        let mut pending = None;
        while self.position <= last {
            if self.literal_count >= self.literals.len() {
                return true;
            }
            let here = self.position;
            let current = pending.take().unwrap_or_else(|| {
                let found = self.improve(here, Match { position: here, length: MIN_MATCH - 1 });
                self.insert(here);
                found
            });
            // A match is put off if a longer one starts at the next byte.
            let next = self.improve(here + 1, current);
            if current.length >= next.length.max(MIN_MATCH) {
                self.emit((current.length - MIN_MATCH) as u8, (here - current.position) as u32);
                (here + 1..here + current.length).for_each(|position| self.insert(position));
                self.position += current.length;
            } else {
                self.emit(self.byte(here), 0);
                self.position += 1;
                if self.position <= last && !self.is_full() {
                    self.insert(self.position);
                    pending = Some(next);
                }
            }
            if self.is_full() {
                return true;
            }
        }
        false
    }

    fn is_full(&self) -> bool {
        self.literal_count == self.literals.len()
    }

    fn byte(&self, position: usize) -> u8 {
        self.text.get(position).copied().unwrap_or(0)
    }

    fn hash_at(&self, position: usize) -> usize {
        (self.hash << HASH_SHIFT ^ usize::from(self.byte(position + MIN_MATCH - 1))) % WINDOW
    }

    fn insert(&mut self, position: usize) {
        self.hash = self.hash_at(position);
        self.hash_tails[position % WINDOW] =
            std::mem::replace(&mut self.hash_heads[self.hash], position as u32);
    }

    /// The best match at `here`, or `best` if none is longer.
    fn improve(&self, here: usize, mut best: Match) -> Match {
        let wanted = self.text.get(here..self.text_end.min(here + MAX_MATCH)).unwrap_or_default();
        let mut candidate = self.hash_heads[self.hash_at(here)] as usize;
        for _ in 0..self.chain_length.clamp(1, WINDOW) {
            if best.length >= wanted.len() || candidate >= here || here - candidate >= WINDOW {
                break;
            }
            let earlier = &self.text[candidate..];
            if earlier[best.length] == wanted[best.length] {
                let length = wanted.iter().zip(earlier).take_while(|(a, b)| a == b).count();
                let too_far_to_pay = length == MIN_MATCH && here - candidate > WINDOW / 4;
                if length > best.length && !too_far_to_pay {
                    best = Match { position: candidate, length };
                    if length > self.good_match {
                        break;
                    }
                }
            }
            candidate = self.hash_tails[candidate % WINDOW] as usize;
            if candidate == 0 {
                break;
            }
        }
        best
    }

    fn emit(&mut self, literal: u8, distance: u32) {
        let count = |frequency: &mut u32| *frequency = frequency.wrapping_add(1);
        (self.literals[self.literal_count], self.distances[self.literal_count]) = (literal, distance);
        self.literal_count += 1;
        if distance == 0 {
            return count(&mut self.literal_frequencies[usize::from(literal)]);
        }
        count(&mut self.literal_frequencies[codes::length_code(literal).code]);
        count(&mut self.distance_frequencies[codes::distance_code(distance).code]);
        self.match_count += 1;
    }
}

#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub bit_lengths: &'a [u32],
    pub codes: &'a [u32],
}

pub struct BitWriter {
    pub bytes: Vec<u8>,
    pub bits: u64,
    /// How many of `bits` are waiting, at most 32.
    pub count: u32,
}

impl BitWriter {
    /// The most that one match adds: four fields of 16 bits, and what was waiting.
    pub const LONGEST_TOKEN: usize = 13;

    fn put(&mut self, value: u32, count: u32) -> Option<()> {
        if count > 16 || value >> count != 0 {
            return None;
        }
        (self.bits, self.count) = (self.bits | u64::from(value) << self.count, self.count + count);
        while self.count >= 8 {
            self.bytes.push(self.bits as u8);
            (self.bits, self.count) = (self.bits >> 8, self.count - 8);
        }
        Some(())
    }

    fn put_code(&mut self, tree: Tree, code: usize) -> Option<()> {
        self.put(*tree.codes.get(code)?, *tree.bit_lengths.get(code)?)
    }

    /// Writes a literal or a match. Answers how many bytes of text it stands for.
    pub fn put_token(
        &mut self,
        literal: u8,
        distance: u32,
        [literals, distances]: [Tree; 2],
    ) -> Option<usize> {
        if distance == 0 {
            return self.put_code(literals, literal.into()).and(Some(1));
        }
        for (tree, coded) in
            [(literals, codes::length_code(literal)), (distances, codes::distance_code(distance))]
        {
            self.put_code(tree, coded.code)?;
            self.put(coded.extra, coded.extra_bits)?;
        }
        Some(usize::from(literal) + MIN_MATCH)
    }
}
