//! ClipboardExtendedPlugin: one thing on the clipboard in several formats, such as `image/png`.

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, FromOop, Plugin, Proxy, primitive};

use super::screen;
use crate::objects::Text;

pub const PLUGIN: Plugin = Plugin {
    name: "ClipboardExtendedPlugin",
    named: &[
        ("ioAddClipboardData", primitive!(add)),
        ("ioClearClipboard", primitive!(clear)),
        ("ioCreateClipboard", primitive!(|_: &mut Proxy, _: Oop| Ok(THE_CLIPBOARD))),
        ("ioGetClipboardFormat", primitive!(name_at)),
        ("ioHasClipboardDataInFormat", primitive!(has)),
        ("ioReadClipboardData", primitive!(read)),
    ],
    numbered: &[],
};

/// Images take zero to mean that there is none.
const THE_CLIPBOARD: u8 = 1;
/// The format of plain text. Images on Unix use X11's names.
pub const TEXT: &str = "UTF8_STRING";

pub trait Formats {
    fn names(&mut self) -> Vec<String>;
    fn read(&mut self, name: &str) -> Option<Vec<u8>>;
    /// Beside what the image has added since it last cleared, unless something else was copied since.
    fn add(&mut self, name: String, data: Vec<u8>);
    fn clear(&mut self);
}

/// In the order that they were added, which is the order of preference.
#[derive(Default)]
pub struct Items(Vec<(String, Vec<u8>)>);

impl Formats for Items {
    fn names(&mut self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }

    fn read(&mut self, wanted: &str) -> Option<Vec<u8>> {
        self.0.iter().find(|(name, _)| name == wanted).map(|(_, data)| data.clone())
    }

    fn add(&mut self, name: String, data: Vec<u8>) {
        self.0.retain(|(other, _)| *other != name);
        self.0.push((name, data));
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

/// A screen whose clipboard holds only text shares that. The other formats stay in the VM for as long
/// as the text is the same.
fn with_formats<T>(vm: &mut Proxy, work: impl FnOnce(&mut dyn Formats) -> T) -> T {
    let screen = screen(vm);
    if let Some(shared) = screen.formats() {
        return work(shared);
    }
    let text_of = |items: &mut Items| items.read(TEXT).unwrap_or_default();
    let (shown, items) = (with_line_feeds(&screen.clipboard()), vm.state::<Items>());
    if with_line_feeds(&text_of(items)) != shown {
        *items = Items(Vec::from_iter((!shown.is_empty()).then(|| (TEXT.into(), shown.clone()))));
    }
    let (answer, text) = (work(items), text_of(items));
    if with_line_feeds(&text) != shown {
        super::screen(vm).set_clipboard(&text);
    }
    answer
}

fn with_line_feeds(text: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(text).replace("\r\n", "\n").replace('\r', "\n").into_bytes()
}

struct Clipboard;

impl FromOop for Clipboard {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Clipboard> {
        (u8::from_oop(heap, oop)? == THE_CLIPBOARD).then_some(Clipboard)
    }
}

fn add(vm: &mut Proxy, _: Oop, _: Clipboard, data: Oop, Text(name): Text) -> Answer<()> {
    let data = vm.heap().bits::<u8>(data).ok_or(Failure::BadArgument)?.to_vec();
    with_formats(vm, |formats| formats.add(name, data));
    Ok(())
}

fn clear(vm: &mut Proxy, _: Oop, _: Clipboard) -> Answer<()> {
    with_formats(vm, |formats| formats.clear());
    Ok(())
}

/// Counts from one, and answers nil past the last.
fn name_at(vm: &mut Proxy, _: Oop, _: Clipboard, index: usize) -> Answer<Option<String>> {
    Ok(with_formats(vm, |formats| formats.names()).into_iter().nth(index.wrapping_sub(1)))
}

fn has(vm: &mut Proxy, _: Oop, _: Clipboard, Text(name): Text) -> Answer<bool> {
    Ok(with_formats(vm, |formats| formats.names()).contains(&name))
}

fn read(vm: &mut Proxy, _: Oop, _: Clipboard, Text(name): Text) -> Answer<Option<Oop>> {
    Ok(with_formats(vm, |formats| formats.read(&name)).map(|data| vm.heap_mut().new_byte_array(&data)))
}
