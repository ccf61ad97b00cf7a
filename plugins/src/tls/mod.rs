//! SqueakSSL: TLS clients and servers.

mod self_signed;
mod session;
mod verifier;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use self::session::{Progress, Session};
use self::verifier::Trust;
use crate::network::hellos;
use crate::objects::{Text, bytes, elements_mut, range, require};

/// A primitive that takes a session, part of an input buffer, and an output buffer.
macro_rules! converting {
    ($convert:expr) => {
        primitive!(|vm: &mut Proxy,
                    _: Oop,
                    handle: u32,
                    input: Oop,
                    start: usize,
                    count: usize,
                    output: Oop| {
            convert(vm, handle, (input, start, count), output, $convert)
        })
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "SqueakSSL",
    named: &[
        ("primitiveAccept", converting!(Session::accept)),
        ("primitiveConnect", primitive!(connect)),
        ("primitiveCreate", primitive!(create)),
        ("primitiveDecrypt", converting!(Session::decrypt)),
        ("primitiveDestroy", primitive!(destroy)),
        ("primitiveEncrypt", converting!(Session::encrypt)),
        ("primitiveGetIntProperty", primitive!(integer_property)),
        ("primitiveGetStringProperty", primitive!(string_property)),
        ("primitiveSetIntProperty", primitive!(set_integer_property)),
        ("primitiveSetStringProperty", primitive!(set_string_property)),
    ],
    numbered: &[],
};

/// The version of the interface in which a client can name its server.
const INTERFACE_VERSION: i32 = 3;

mod property {
    pub const VERSION: u8 = 0;
    pub const LOG_LEVEL: u8 = 1;
    pub const STATE: u8 = 2;
    pub const CERTIFICATE_STATE: u8 = 3;

    pub const PEER_NAME: u8 = 0;
    pub const CERTIFICATE_NAME: u8 = 1;
    pub const SERVER_NAME: u8 = 2;
}

#[derive(Default)]
struct Sessions {
    open: FxHashMap<u32, Session>,
    last_handle: u32,
    trust: Option<Arc<Trust>>,
}

impl Sessions {
    fn get(&mut self, handle: u32) -> Answer<&mut Session> {
        self.open.get_mut(&handle).ok_or(Failure::BadArgument)
    }
}

fn create(vm: &mut Proxy, _: Oop) -> Answer<u32> {
    let sessions = vm.state::<Sessions>();
    sessions.last_handle = sessions.last_handle.checked_add(1).ok_or(Failure::LimitExceeded)?;
    sessions.open.insert(sessions.last_handle, Session::default());
    Ok(sessions.last_handle)
}

fn destroy(vm: &mut Proxy, _: Oop, handle: u32) -> Answer<()> {
    vm.state::<Sessions>().open.remove(&handle).map(drop).ok_or(Failure::BadArgument)
}

fn convert(
    vm: &mut Proxy,
    handle: u32,
    (input, start, count): (Oop, usize, usize),
    output: Oop,
    convert: impl FnOnce(&mut Session, &[u8], &mut [u8]) -> Progress,
) -> Answer<i64> {
    let (sessions, heap) = vm.state_and_heap::<Sessions>();
    let input = bytes(heap, input)?;
    // A copy, because the two buffers may be one object.
    let input = input[range(start, count, input.len())?].to_vec();
    let progress = convert(sessions.get(handle)?, &input, elements_mut(heap, output)?);
    Ok(progress.map_or_else(|problem| problem as i64, |count| count as i64))
}

fn connect(
    vm: &mut Proxy,
    _: Oop,
    handle: u32,
    input: Oop,
    start: usize,
    count: usize,
    output: Oop,
) -> Answer<i64> {
    let trust = vm.state::<Sessions>().trust.get_or_insert_with(|| Trust::of_system().into()).clone();
    let code = convert(vm, handle, (input, start, count), output, |session, input, _| {
        session.hear_server(trust, input).map(|()| 0)
    })?;
    if code < 0 {
        return Ok(code);
    }
    let room = bytes(vm.heap(), output)?.len();
    if let Some((hello, message)) = vm.state::<Sessions>().get(handle)?.what_the_image_cannot_send(room) {
        let sent = hellos::send_after(vm, &hello, &message);
        vm.state::<Sessions>().get(handle)?.mark_sent(sent);
    }
    convert(vm, handle, (input, 1, 0), output, |session, _, output| session.answer_server(output))
}

fn integer_property(vm: &mut Proxy, _: Oop, handle: u32, which: u8) -> Answer<i32> {
    let session = vm.state::<Sessions>().get(handle)?;
    match which {
        property::VERSION => Ok(INTERFACE_VERSION),
        property::LOG_LEVEL => Ok(session.log_level),
        property::STATE => Ok(session.state() as i32),
        property::CERTIFICATE_STATE => Ok(session.verdict() as i32),
        _ => Err(Failure::BadArgument),
    }
}

fn set_integer_property(vm: &mut Proxy, _: Oop, handle: u32, which: u8, value: i32) -> Answer<()> {
    require(which == property::LOG_LEVEL, Failure::BadArgument)?;
    vm.state::<Sessions>().get(handle)?.log_level = value;
    Ok(())
}

fn string_property(vm: &mut Proxy, _: Oop, handle: u32, which: u8) -> Answer<Option<String>> {
    let session = vm.state::<Sessions>().get(handle)?;
    let if_set = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    match which {
        property::PEER_NAME => Ok(Some(session.peer_name().unwrap_or_default())),
        property::CERTIFICATE_NAME => Ok(if_set(&session.certificate_file)),
        property::SERVER_NAME => Ok(if_set(&session.server_name)),
        _ => Err(Failure::BadArgument),
    }
}

fn set_string_property(vm: &mut Proxy, _: Oop, handle: u32, which: u8, Text(value): Text) -> Answer<()> {
    if which == property::CERTIFICATE_NAME {
        vm.sandbox().check_path(value.as_ref())?;
    }
    let session = vm.state::<Sessions>().get(handle)?;
    match which {
        property::CERTIFICATE_NAME => session.certificate_file = value,
        // Once the handshake has begun, the name is the one that is checked and reported.
        property::SERVER_NAME if matches!(session.state(), session::State::Unused) => {
            session.server_name = value
        }
        _ => return Err(Failure::BadArgument),
    }
    Ok(())
}
