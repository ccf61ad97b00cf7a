//! The arithmetic bytecodes. Quick code notes which operands each one meets, and optimised code
//! builds those cases and no others.

use simoun_image::ClassIndex;
use simoun_image::bytecode::SpecialSelector;
use smallvec::SmallVec;

use super::arithmetic::{Kind, takes_floats};
use super::sends::{Send, Types};
use super::tuning::{OTHER_CLASSES, OTHER_NUMBERS, RARELY};
use super::{Builder, Path};
use crate::ir::Type;

/// A receiver and an argument that the bytecode deals with itself.
type Case = [Kind; 2];

const INTEGERS: Case = [Kind::Integer; 2];
const CASES: [Case; 4] =
    [INTEGERS, [Kind::Float; 2], [Kind::Float, Kind::Integer], [Kind::Integer, Kind::Float]];

/// What quick code has noted at one operator.
struct Record {
    has_met_integers: bool,
    /// Of the real sends that it has made. `None` if there were too many classes to keep.
    receivers: Option<Types>,
    argument_tags: u8,
}

/// What the cases leave for a real send.
enum Remainder {
    /// As far as the record goes.
    Nothing,
    /// SmallIntegers that overflow, or that meet a number of another class.
    FailingIntegers,
    OtherClasses,
}

impl Record {
    fn has_run(&self) -> bool {
        self.has_met_integers || self.receivers.as_ref().is_none_or(|seen| !seen.is_empty())
    }

    fn had_receiver(&self, wanted: Type) -> bool {
        self.receivers.as_ref().is_none_or(|seen| seen.contains(&wanted))
    }

    /// An argument in the heap has the tag `FILLER`.
    fn had_argument(&self, tag: ClassIndex) -> bool {
        self.argument_tags >> tag.0 & 1 != 0
    }

    /// An argument in the heap is taken for a float if the receivers were floats.
    fn had_float_argument(&self) -> bool {
        self.had_argument(ClassIndex::SMALL_FLOAT)
            || self.had_argument(ClassIndex::FILLER) && self.had_receiver(Type::Float)
    }

    fn suggests(&self, case: Case) -> bool {
        match case {
            INTEGERS => self.has_met_integers || !self.has_run(),
            [Kind::Float, Kind::Float] => self.had_receiver(Type::Float) && self.had_float_argument(),
            [Kind::Float, Kind::Integer] => {
                self.had_receiver(Type::Float) && self.had_argument(ClassIndex::SMALL_INTEGER)
            }
            [Kind::Integer, Kind::Float] => self.had_receiver(Type::INTEGER) && self.had_float_argument(),
        }
    }

    /// The receivers that were sent to for some other reason than that a float took part.
    fn other_receivers(&self, which: SpecialSelector) -> Option<Types> {
        let integers_fail = !self.had_receiver(Type::Float)
            && (self.had_argument(ClassIndex::SMALL_INTEGER) || self.had_argument(ClassIndex::FILLER));
        let has_a_case = |each: Type| {
            takes_floats(which) && (each == Type::Float || each == Type::INTEGER && !integers_fail)
        };
        Some(self.receivers.as_ref()?.iter().copied().filter(|&each| !has_a_case(each)).collect())
    }
}

fn may_be(known: Type, kind: Kind) -> bool {
    known == Type::Unknown || if kind == Kind::Float { known.is_float() } else { known == Type::INTEGER }
}

fn is_no_number(known: Type) -> bool {
    !may_be(known, Kind::Integer) && !may_be(known, Kind::Float)
}

fn remainder(others: Option<&Types>, receiver: Type) -> Remainder {
    let may_come = |&other: &Type| receiver == Type::Unknown || receiver == other || is_no_number(receiver);
    match others {
        Some(others) if !others.iter().any(may_come) => Remainder::Nothing,
        Some(others) if others[..] == [Type::INTEGER] => Remainder::FailingIntegers,
        _ => Remainder::OtherClasses,
    }
}

impl Builder<'_> {
    pub(super) fn speculate_on_numbers(&mut self, send: &mut Send, which: SpecialSelector) -> Path {
        let (receivers, site) = (self.seen_types(send), self.site(send));
        let record = Record {
            has_met_integers: site.has_met_integers.get(),
            receivers,
            argument_tags: site.argument_tags.get(),
        };
        self.exit_if_unreached(send, record.has_run())?;

        let (receiver, argument) = (self.type_of(self.top(1)), self.type_of(self.top(0)));
        let is_certain = receiver != Type::Unknown && argument != Type::Unknown;
        let cases: SmallVec<[Case; 4]> = (CASES.into_iter())
            .filter(|&case| case == INTEGERS || takes_floats(which))
            .filter(|&case| may_be(receiver, case[0]) && may_be(argument, case[1]))
            .filter(|&case| is_certain || record.suggests(case))
            .collect();
        let others = record.other_receivers(which);
        let (left, is_doubtful) =
            (remainder(others.as_ref(), receiver), !record.has_run() || self.distrusts_feedback(send));
        for (index, &case) in cases.iter().enumerate() {
            let other_share = match left {
                _ if index + 1 < cases.len() => Some(OTHER_NUMBERS),
                Remainder::OtherClasses => Some(OTHER_CLASSES),
                Remainder::FailingIntegers => Some(RARELY),
                Remainder::Nothing => is_doubtful.then_some(RARELY),
            };
            self.attempt_unless_last(other_share, |builder| builder.on_numbers(which, case))?;
        }
        match left {
            _ if is_doubtful && !is_no_number(receiver) => self.send_through_site(send),
            Remainder::Nothing if cases.is_empty() => self.send_through_site(send),
            _ => self.dispatch(send, others),
        }
    }
}
