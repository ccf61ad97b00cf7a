//! The X11 clipboard in any format. Its owner is asked for a format by name, and writes the data to a
//! property of the asker's window: all at once, or in pieces that end with an empty one.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply, PropMode, Property,
    SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::{Outcome, lock};
use crate::display::formats::{Formats, Items, TEXT};

/// How long an owner may take to answer. One may have to encode a large picture first.
const PATIENCE: Duration = Duration::from_secs(4);
/// Programs that do not know X11's own name for text ask for this.
const TEXT_ALIAS: &str = "text/plain;charset=utf-8";
/// An owner lists these among its formats, but they are questions about the clipboard.
const QUESTIONS: [&str; 4] = ["MULTIPLE", "SAVE_TARGETS", "TARGETS", "TIMESTAMP"];

x11rb::atom_manager! {
    Atoms: AtomsCookie { CLIPBOARD, INCR, SIMOUN_PASTE, TARGETS, }
}

struct Client {
    server: RustConnection,
    window: u32,
    atoms: Atoms,
    offered: Mutex<Items>,
}

impl Client {
    fn atom(&self, name: &str) -> Outcome<Atom> {
        Ok(self.server.intern_atom(false, name.as_bytes())?.reply()?.atom)
    }

    fn name(&self, atom: Atom) -> Outcome<String> {
        Ok(String::from_utf8(self.server.get_atom_name(atom)?.reply()?.name)?)
    }

    fn is_owner(&self) -> Outcome<bool> {
        Ok(self.server.get_selection_owner(self.atoms.CLIPBOARD)?.reply()?.owner == self.window)
    }

    /// Answers other programs, and passes on what they answer us.
    fn serve(&self, answers: Sender<Event>) {
        while let Ok(event) = self.server.wait_for_event() {
            match event {
                Event::SelectionRequest(request) => _ = self.answer(request),
                Event::SelectionNotify(_) | Event::PropertyNotify(_) => _ = answers.send(event),
                _ => {}
            }
        }
    }

    fn answer(&self, request: SelectionRequestEvent) -> Outcome {
        let SelectionRequestEvent { time, requestor, selection, target, .. } = request;
        let property = if self.deliver(&request).is_ok() { request.property } else { NONE };
        let response_type = SELECTION_NOTIFY_EVENT;
        let news =
            SelectionNotifyEvent { response_type, sequence: 0, time, requestor, selection, target, property };
        Ok(self.server.send_event(false, requestor, EventMask::NO_EVENT, news)?.check()?)
    }

    fn deliver(
        &self,
        &SelectionRequestEvent { requestor, property, target, .. }: &SelectionRequestEvent,
    ) -> Outcome {
        let written = if target == self.atoms.TARGETS {
            let mut names = lock(&self.offered).names();
            names.extend(names.iter().any(|name| name == TEXT).then(|| TEXT_ALIAS.into()));
            let atoms =
                names.iter().map(|name| self.atom(name)).chain([Ok(target)]).collect::<Outcome<Vec<_>>>()?;
            self.server.change_property32(PropMode::REPLACE, requestor, property, AtomEnum::ATOM, &atoms)
        } else {
            let (name, mut offered) = (self.name(target)?, lock(&self.offered));
            let data = offered.read(&name).or_else(|| offered.read(TEXT).filter(|_| name == TEXT_ALIAS));
            let data = data.ok_or("no such format")?;
            if data.len() >= self.server.maximum_request_bytes() {
                log::warn!("{} bytes are too many for another program to paste", data.len());
            }
            self.server.change_property8(PropMode::REPLACE, requestor, property, target, &data)
        };
        Ok(written?.check()?)
    }

    /// Deleting it asks for the next piece.
    fn take_property(&self) -> Outcome<GetPropertyReply> {
        let (property, most_words) = (self.atoms.SIMOUN_PASTE, u32::MAX / 4);
        Ok(self.server.get_property(true, self.window, property, AtomEnum::ANY, 0, most_words)?.reply()?)
    }
}

pub struct Selection {
    client: Arc<Client>,
    answers: Receiver<Event>,
}

impl Selection {
    pub fn connect() -> Outcome<Selection> {
        let (server, screen) = x11rb::connect(None)?;
        let (window, root) = (server.generate_id()?, server.setup().roots[screen].root);
        let wishes = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        server.create_window(0, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &wishes)?.check()?;
        let atoms = Atoms::new(&server)?.reply()?;
        let client = Arc::new(Client { server, window, atoms, offered: Mutex::default() });
        let (serving, (sender, answers)) = (client.clone(), mpsc::channel());
        std::thread::Builder::new().name("selection".into()).spawn(move || serving.serve(sender))?;
        Ok(Selection { client, answers })
    }

    fn await_answer<T>(&self, recognise: impl Fn(Event) -> Option<T>) -> Outcome<T> {
        loop {
            if let Some(answer) = recognise(self.answers.recv_timeout(PATIENCE)?) {
                return Ok(answer);
            }
        }
    }

    fn fetch(&self, format: Atom) -> Outcome<Vec<u8>> {
        let Client { server, window, atoms, .. } = &*self.client;
        self.answers.try_iter().for_each(drop);
        server
            .convert_selection(*window, atoms.CLIPBOARD, format, atoms.SIMOUN_PASTE, CURRENT_TIME)?
            .check()?;
        let property = self.await_answer(|event| match event {
            Event::SelectionNotify(news) if news.target == format => Some(news.property),
            _ => None,
        })?;
        if property == NONE {
            return Err("no such format".into());
        }
        let whole = self.client.take_property()?;
        if whole.type_ != atoms.INCR {
            return Ok(whole.value);
        }
        let mut data = Vec::new();
        loop {
            self.await_answer(|event| {
                matches!(event, Event::PropertyNotify(news) if news.state == Property::NEW_VALUE)
                    .then_some(())
            })?;
            let piece = self.client.take_property()?.value;
            if piece.is_empty() {
                return Ok(data);
            }
            data.extend(piece);
        }
    }

    fn offer(&self, change: impl FnOnce(&mut Items)) {
        let Client { server, window, atoms, offered } = &*self.client;
        if !self.client.is_owner().unwrap_or(false) {
            lock(offered).clear();
        }
        change(&mut lock(offered));
        let claim =
            || Outcome::Ok(server.set_selection_owner(*window, atoms.CLIPBOARD, CURRENT_TIME)?.check()?);
        claim().unwrap_or_else(|error| log::warn!("cannot copy: {error}"));
    }

    /// What we have copied ourselves need not go through the server.
    fn own<T>(&self, look: impl FnOnce(&mut Items) -> T) -> Option<T> {
        self.client.is_owner().unwrap_or(false).then(|| look(&mut lock(&self.client.offered)))
    }
}

impl Formats for Selection {
    fn names(&mut self) -> Vec<String> {
        self.own(Items::names).unwrap_or_else(|| {
            let atoms = self.fetch(self.client.atoms.TARGETS).unwrap_or_default();
            let names =
                atoms.as_chunks().0.iter().flat_map(|&atom| self.client.name(Atom::from_ne_bytes(atom)));
            names.filter(|name| !QUESTIONS.contains(&name.as_str())).collect()
        })
    }

    fn read(&mut self, name: &str) -> Option<Vec<u8>> {
        self.own(|items| items.read(name)).unwrap_or_else(|| self.fetch(self.client.atom(name).ok()?).ok())
    }

    fn add(&mut self, name: String, data: Vec<u8>) {
        self.offer(|items| items.add(name, data));
    }

    fn clear(&mut self) {
        self.offer(Items::clear);
    }
}
