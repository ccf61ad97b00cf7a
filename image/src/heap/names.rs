//! Names for people: of classes, methods and any object. Nothing here affects execution.

use crate::layout::{behavior, method_dictionary};
use crate::{Heap, Oop};

impl Heap {
    /// The characters of a String or a Symbol. Bytes that are not UTF-8 are Latin-1.
    pub fn text(&self, oop: Oop) -> Option<String> {
        if let Some(codes) = self.elements::<u32>(oop) {
            const LANGUAGE_TAG: u32 = 0xFF << 22;
            return codes.iter().map(|code| char::from_u32(code & !LANGUAGE_TAG)).collect();
        }
        let bytes = self.bytes(oop)?;
        Some(
            str::from_utf8(bytes)
                .map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned),
        )
    }

    /// A name may reach a terminal, where control characters would be commands.
    pub fn printable(&self, name: Oop) -> Option<String> {
        Some(self.text(name)?.replace(char::is_control, "\u{FFFD}"))
    }

    /// Dialects keep the name in different slots, but it is always a class's first text.
    fn own_name(&self, class: Oop) -> Option<String> {
        self.pointers(class)?.iter().skip(behavior::FORMAT + 1).take(8).find_map(|&slot| self.printable(slot))
    }

    /// The class that a metaclass describes: the one among its slots that is its instance.
    pub fn sole_instance(&self, metaclass: Oop) -> Option<Oop> {
        let slots = self.pointers(metaclass)?.iter().skip(behavior::FORMAT + 1);
        slots.map(|slot| slot.followed()).find(|&slot| self.class_of(slot) == metaclass)
    }

    pub fn class_name(&self, class: Oop) -> String {
        let of_metaclass = || Some(self.own_name(self.sole_instance(class)?)? + " class");
        self.own_name(class).or_else(of_metaclass).unwrap_or_else(|| "an unnamed class".to_owned())
    }

    /// `Class>>selector`, for a CompiledBlock too.
    pub fn method_name(&self, method: Oop) -> String {
        let (class, selector) = if self.dialect.has_closures() {
            let class = self.method_class(method);
            (
                class,
                self.method_selector(method).or_else(|| self.selector_in(class, self.home_method(method))),
            )
        } else {
            self.find_installed(method)
                .map_or((self.class_of(self.nil()), None), |(class, it)| (class, Some(it)))
        };
        let selector = selector.and_then(|selector| self.printable(selector));
        format!("{}>>{}", self.class_name(class), selector.as_deref().unwrap_or("DoIt"))
    }

    /// The oldest methods name neither their class nor their selector. A class without instances
    /// is not in the table, but its metaclass is.
    fn find_installed(&self, method: Oop) -> Option<(Oop, Oop)> {
        (self.class_table().iter().filter_map(|&class| self.not_nil(class)))
            .flat_map(|class| [Some(class), self.sole_instance(class)].into_iter().flatten())
            .find_map(|class| Some((class, self.selector_in(class, method)?)))
    }

    /// The selector under which `class` itself has `method`.
    pub fn selector_in(&self, class: Oop, method: Oop) -> Option<Oop> {
        let dictionary = self.fetch(class, behavior::METHOD_DICTIONARY);
        let methods = self.pointers(self.fetch(dictionary, method_dictionary::METHODS))?;
        let index = methods.iter().position(|each| each.followed() == method)?;
        Some(self.fetch(dictionary, method_dictionary::FIRST_SELECTOR + index))
    }

    /// As `describe`, but a context is shown by what it runs.
    pub fn describe_context(&self, oop: Oop) -> String {
        if !self.is_context(oop) {
            return self.describe(oop);
        }
        let prefix = if self.closure_of_context(oop) == self.nil() { "" } else { "[] in " };
        format!("{prefix}{}", self.method_name(self.method_of_context(oop)))
    }

    /// A few words about any object, without running the image.
    pub fn describe(&self, oop: Oop) -> String {
        const LONGEST_TEXT: usize = 60;
        let (oop, class) = (oop.followed(), self.class_name(self.class_of(oop)));
        if let Some(float) = self.float_value(oop) {
            format!("{float:?}")
        } else if let Some(integer) = self.integer_value::<i128>(oop) {
            integer.to_string()
        } else if let Some(character) = self.character_code(oop).and_then(char::from_u32) {
            if character.is_control() { format!("{character:?}") } else { format!("${character}") }
        } else if let Some(value) = self.boolean_value(oop) {
            value.to_string()
        } else if oop == self.nil() {
            "nil".to_owned()
        } else if let Some(text) = self.text(oop).filter(|text| text.len() <= LONGEST_TEXT) {
            format!("{text:?}")
        } else if self.method(oop).is_some() {
            self.method_name(oop)
        } else if self.index_of_class(oop).is_some() {
            self.class_name(oop)
        } else {
            format!("a{} {class}", if class.starts_with(['A', 'E', 'I', 'O']) { "n" } else { "" })
        }
    }
}
