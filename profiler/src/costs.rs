//! Charging each sample to the method that a reader could change to be rid of it.
//!
//! A slow method seldom spends its time in its own bytecodes. It calls `includes:`, which calls `=`,
//! which calls a primitive. So a sample is charged to the innermost method that is not part of the
//! *library*: the collections, numbers, streams, blocks and classes that every program uses, and any method
//! that is running its primitive. What the VM did on top, such as a collection, goes along with it.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::view::Stack;
use crate::{Frame, Kind};

/// The library's classes, in Squeak, Cuis and Pharo.
const LIBRARY: &str = "
    ProtoObject Object UndefinedObject Boolean True False Message MessageSend
    Behavior ClassDescription Class Metaclass TraitedClass TraitedMetaclass
    BlockClosure FullBlockClosure BlockContext Context ContextPart MethodContext Exception Semaphore Mutex
    Magnitude Number Integer SmallInteger LargeInteger LargePositiveInteger LargeNegativeInteger Fraction
    Float SmallFloat64 BoxedFloat64 Character UnicodeCodePoint Point LookupKey Association
    Collection SequenceableCollection ArrayedCollection Array ByteArray WordArray WeakArray Interval
    OrderedCollection SortedCollection LinkedList Heap Bag HashedCollection Set IdentitySet PluggableSet
    WeakSet Dictionary IdentityDictionary PluggableDictionary OrderedDictionary SmallDictionary
    MethodDictionary WeakKeyDictionary WeakIdentityKeyDictionary WeakValueDictionary
    CharacterSequence String ByteString WideString UnicodeString Symbol ByteSymbol WideSymbol UnicodeSymbol
    Stream PositionableStream ReadStream WriteStream ReadWriteStream LimitedWriteStream Utf8EncodedWriteStream";

/// A call into the library is charged for itself if it has this share of the profile, and none of
/// its callers has `MAIN_CALLER` of it. No caller could then be changed to much effect.
const WIDESPREAD: f64 = 0.04;
const MAIN_CALLER: f64 = 0.25;

/// Weights by name, or by anything else.
#[derive(Clone)]
pub struct Tally<K>(pub FxHashMap<K, u64>);

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Tally(FxHashMap::default())
    }
}

impl<K: Copy + Hash + Ord> Tally<K> {
    pub fn add(&mut self, key: K, weight: u64) {
        *self.0.entry(key).or_default() += weight;
    }

    /// Heaviest first.
    pub fn ranked(&self) -> Vec<(K, u64)> {
        let mut entries: Vec<_> = self.0.iter().map(|(&key, &weight)| (key, weight)).collect();
        entries.sort_unstable_by_key(|&(key, weight)| (Reverse(weight), key));
        entries
    }

    pub fn heaviest(&self) -> Option<(K, u64)> {
        self.0.iter().map(|(&key, &weight)| (key, weight)).min_by_key(|&(key, weight)| (Reverse(weight), key))
    }
}

/// Says which frame of a stack is charged for it.
pub struct Charging<'a> {
    library: FxHashSet<&'static str>,
    widespread: FxHashSet<&'a str>,
}

impl<'a> Charging<'a> {
    pub fn new(stacks: impl Iterator<Item = Stack<'a>>) -> Charging<'a> {
        let mut charging =
            Charging { library: LIBRARY.split_whitespace().collect(), widespread: FxHashSet::default() };
        let (mut callers, mut all) = (FxHashMap::<&str, Tally<&str>>::default(), 0);
        for (frames, weight) in stacks {
            all += weight;
            let caller = charging.innermost_outside_library(&frames);
            if let Some(call) = frames.get(caller + 1).filter(|frame| frame.is_method()) {
                callers.entry(call.method()).or_default().add(frames[caller].method(), weight);
            }
        }
        callers.retain(|_, callers| {
            let weight = callers.0.values().sum::<u64>() as f64;
            weight >= WIDESPREAD * all as f64
                && callers.0.values().all(|&it| (it as f64) < MAIN_CALLER * weight)
        });
        charging.widespread = callers.into_keys().collect();
        charging
    }

    pub fn is_library(&self, frame: &Frame) -> bool {
        let Some((class, selector)) = frame.method().split_once(">>") else { return false };
        frame.kind == Kind::Primitive
            || !selector.starts_with("DoIt") && self.library.contains(class.trim_end_matches(" class"))
    }

    /// Failing that the outermost method, or the last frame of a stack that has no method.
    fn innermost_outside_library(&self, frames: &[&Frame]) -> usize {
        (frames.iter().rposition(|frame| frame.is_method() && !self.is_library(frame)))
            .or_else(|| frames.iter().position(|frame| frame.is_method()))
            .unwrap_or(frames.len() - 1)
    }

    pub fn position(&self, frames: &[&Frame]) -> usize {
        let caller = self.innermost_outside_library(frames);
        caller
            + usize::from(frames.get(caller + 1).is_some_and(|call| self.widespread.contains(call.method())))
    }
}

/// What is known of one method, with its blocks and in all its tiers.
#[derive(Default)]
pub struct Method<'a> {
    /// The weight that it is charged with.
    pub cost: u64,
    /// The weight of the stacks that end in it, or in its primitive.
    pub own: u64,
    /// The weight of the stacks that have it anywhere.
    pub total: u64,
    pub kinds: Tally<Kind>,
    /// Its cost by the call into the library that it went to.
    pub calls: Tally<&'a str>,
    /// Its cost by what it ended in: a primitive's method, the VM's work, or an allocated class.
    pub causes: Tally<&'a str>,
    /// Its cost by the nearest other method below it that is not of the library.
    pub callers: Tally<&'a str>,
    /// Its total by the nearest such method above it.
    pub callees: Tally<&'a str>,
}

pub struct Costs<'a> {
    pub charging: Charging<'a>,
    pub all: u64,
    pub methods: FxHashMap<&'a str, Method<'a>>,
    /// The library's methods, the VM's work and allocated classes, each by the method that is charged.
    pub leaves: FxHashMap<&'a str, Tally<&'a str>>,
}

impl<'a> Costs<'a> {
    /// `stacks` is asked twice, because a large profile's would not fit in memory together.
    pub fn new<I: Iterator<Item = Stack<'a>>>(stacks: impl Fn() -> I) -> Costs<'a> {
        let (methods, leaves) = Default::default();
        let mut costs = Costs { charging: Charging::new(stacks()), all: 0, methods, leaves };
        for (frames, weight) in stacks() {
            costs.all += weight;
            costs.charge(&frames, weight);
            costs.add_totals(&frames, weight);
        }
        costs
    }

    fn charge(&mut self, frames: &[&'a Frame], weight: u64) {
        let position = self.charging.position(frames);
        let (name, above) = (frames[position].method(), &frames[position + 1..]);
        let is_other = |frame: &Frame| frame.is_method() && frame.method() != name;
        let caller = frames[..position].iter().rfind(|it| is_other(it) && !self.charging.is_library(it));
        let leaf = above.iter().rfind(|frame| frame.kind != Kind::Rust && !frame.is_primitive_number());
        let method = self.methods.entry(name).or_default();
        method.cost += weight;
        method.kinds.add(frames[position].kind, weight);
        if let Some(caller) = caller {
            method.callers.add(caller.method(), weight);
        }
        if let Some(call) = above.first().filter(|frame| frame.is_method()) {
            method.calls.add(call.method(), weight);
        }
        if let Some(leaf) = leaf {
            self.leaves.entry(leaf.method()).or_default().add(name, weight);
            if !leaf.is_method() || leaf.kind == Kind::Primitive {
                method.causes.add(leaf.method(), weight);
            }
        } else {
            method.own += weight;
        }
    }

    fn add_totals(&mut self, frames: &[&'a Frame], weight: u64) {
        let (position, mut counted, mut callee) =
            (self.charging.position(frames), FxHashSet::default(), None);
        for (index, frame) in frames[..=position].iter().enumerate().rev() {
            let counts = index == position || frame.is_method() && !self.charging.is_library(frame);
            if counts && counted.insert(frame.method()) {
                let method = self.methods.entry(frame.method()).or_default();
                method.total += weight;
                callee.replace(frame.method()).inspect(|&callee| method.callees.add(callee, weight));
            }
        }
    }

    /// Those with some of that weight, heaviest first.
    pub fn ranked_by(&self, weight: impl Fn(&Method) -> u64) -> Vec<(&'a str, &Method<'a>)> {
        let weighty = self.methods.iter().filter(|(_, method)| weight(method) > 0);
        let mut methods: Vec<_> = weighty.map(|(&name, method)| (name, method)).collect();
        methods.sort_unstable_by_key(|&(name, method)| (Reverse(weight(method)), name));
        methods
    }
}

impl Method<'_> {
    /// Where most of its cost goes, in a few words.
    pub fn remarks(&self) -> Vec<String> {
        let notable = |&(_, weight): &(&str, u64)| weight * 5 >= self.cost;
        let call = self.calls.heaviest().filter(notable);
        let causes = self.causes.ranked().into_iter().take(2).filter(notable);
        let parts = call.into_iter().chain(causes.filter(|cause| Some(cause.0) != call.map(|call| call.0)));
        parts.map(|(name, weight)| format!("{:.0}% {name}", percent(weight, self.cost))).collect()
    }
}

pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
