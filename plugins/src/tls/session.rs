//! One TLS conversation. The image does the networking, and passes the bytes through here.

use std::collections::VecDeque;
use std::error::Error;
use std::io::{BufRead, Read, Write};
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, Connection, ServerConfig, ServerConnection};

use super::self_signed;
use super::verifier::{Trust, Verdict, Verifier};
use crate::network::hellos::{self, Hello};

/// Set to `image`, a bad certificate is only reported, and the image decides whether to go on.
const POLICY_VARIABLE: &str = "SIMOUN_TLS_VERIFY";

/// The record that a TLS 1.3 client may send before its last handshake message, and that means nothing.
const CHANGE_CIPHER_SPEC: [u8; 6] = [20, 3, 3, 0, 1, 1];

/// Images allow 100 bytes for overhead when they encrypt, of which a record takes 22.
const ROOM_BEFORE_DATA: usize = 78;

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// The library's own words for these faults do not say what to change.
fn read_identity(file: &str) -> Result<CertifiedKey, Box<dyn Error>> {
    let pem = std::fs::read(file)?;
    let chain = CertificateDer::pem_slice_iter(&pem).collect::<Result<_, _>>()?;
    let key = PrivateKeyDer::from_pem_slice(&pem).or(Err("it has no unencrypted private key"))?;
    CertifiedKey::from_der(chain, key, &provider()).map_err(|error| match error {
        rustls::Error::NoCertificatesPresented => "it has only a key".into(),
        rustls::Error::InconsistentKeys(_) => "its key is that of another certificate".into(),
        rustls::Error::General(_) => {
            "its key is not RSA of 2,048 to 4,096 bits, P-256, P-384 or Ed25519".into()
        }
        other => other.into(),
    })
}

/// The negative answers of the primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    NeedsMoreData = -1,
    InvalidState = -2,
    BufferTooSmall = -3,
    Failed = -5,
}

impl<E: Into<Box<dyn Error>>> From<E> for Problem {
    /// The image is given only a number, so the cause goes to the log.
    fn from(error: E) -> Problem {
        log::warn!("TLS: {}", error.into());
        Problem::Failed
    }
}

/// How many bytes were put in the output.
pub type Progress = Result<usize, Problem>;

#[derive(Clone, Copy)]
pub enum State {
    Unused = 0,
    Accepting = 1,
    Connecting = 2,
    Connected = 3,
}

#[derive(Default)]
pub struct Session {
    /// A PEM file that holds this end's certificates and private key.
    pub certificate_file: String,
    pub server_name: String,
    pub log_level: i32,
    connection: Option<Connection>,
    verifier: Option<Arc<Verifier>>,
    /// A client's, until the image has been told that it is connected.
    hello: Option<Hello>,
    outgoing: Vec<u8>,
    /// Record by record.
    decrypted: VecDeque<VecDeque<u8>>,
}

impl Session {
    pub fn state(&self) -> State {
        match &self.connection {
            None => State::Unused,
            Some(_) if self.hello.is_some() => State::Connecting,
            Some(connection) if !connection.is_handshaking() => State::Connected,
            Some(Connection::Server(_)) => State::Accepting,
            Some(Connection::Client(_)) => State::Connecting,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.verifier.as_ref().and_then(|verifier| verifier.verdict.get()).copied().unwrap_or(Verdict::Absent)
    }

    /// A name that the peer's certificate has been found good for.
    pub fn peer_name(&self) -> Option<String> {
        let certificates = self.connection.as_ref()?.peer_certificates();
        let certificate = certificates.filter(|_| self.verdict() == Verdict::Valid)?.first()?;
        let verifier = self.verifier.as_ref()?;
        if verifier.checks_name {
            return Some(self.server_name.clone());
        }
        let name =
            webpki::EndEntityCert::try_from(certificate).ok()?.valid_dns_names().next().map(str::to_owned);
        name.or_else(|| self_signed::common_name(certificate).filter(|_| verifier.trust.has(certificate)))
    }

    fn identity(&self) -> Result<Arc<SingleCertAndKey>, Problem> {
        let file = &self.certificate_file;
        let identity = read_identity(file)
            .map_err(|cause| format!("cannot use the certificate in {file:?}: {cause}"))?;
        Ok(Arc::new(identity.into()))
    }

    fn new_client(&mut self, trust: Arc<Trust>) -> Result<Connection, Problem> {
        let builder = ClientConfig::builder_with_provider(provider());
        let builder = builder.with_safe_default_protocol_versions()?;
        let verifier = self.verifier.insert(Arc::new(Verifier {
            trust,
            algorithms: builder.crypto_provider().signature_verification_algorithms,
            checks_name: !self.server_name.is_empty(),
            refuses: std::env::var_os(POLICY_VARIABLE).is_none_or(|policy| policy != "image"),
            verdict: OnceLock::new(),
        }));
        let builder = builder.dangerous().with_custom_certificate_verifier(verifier.clone());
        let config = match self.certificate_file.is_empty() {
            true => builder.with_no_client_auth(),
            false => builder.with_client_cert_resolver(self.identity()?),
        };
        // An address is never sent to the server, so one stands in for a missing name.
        let name = match self.server_name.is_empty() {
            true => ServerName::from(Ipv4Addr::UNSPECIFIED),
            false => ServerName::try_from(self.server_name.clone())?,
        };
        Ok(ClientConnection::new(Arc::new(config), name)?.into())
    }

    /// Images take turns as TLS 1.2 does, with the server having the last word, so that is what it speaks.
    fn new_server(&self) -> Result<Connection, Problem> {
        let builder = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS12])?;
        let config = builder.with_no_client_auth().with_cert_resolver(self.identity()?);
        Ok(ServerConnection::new(Arc::new(config))?.into())
    }

    pub fn hear_server(&mut self, trust: Arc<Trust>, input: &[u8]) -> Result<(), Problem> {
        match self.state() {
            State::Unused => self.connection = Some(self.new_client(trust)?),
            State::Connecting => {}
            _ => return Err(Problem::InvalidState),
        }
        self.exchange(input)?;
        self.hello = self.hello.or_else(|| hellos::parse(&self.outgoing));
        Ok(())
    }

    fn has_shaken_hands(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| !connection.is_handshaking())
    }

    /// An image sends nothing once it is told that it is connected, and waits for the server after
    /// sending anything. Neither suits the last message of a TLS 1.3 handshake, which gets no reply.
    pub fn what_the_image_cannot_send(&self, room: usize) -> Option<(Hello, Vec<u8>)> {
        let is_stuck = !self.outgoing.is_empty() && (self.has_shaken_hands() || self.outgoing.len() > room);
        self.hello.filter(|_| is_stuck).map(|hello| (hello, self.outgoing.clone()))
    }

    pub fn mark_sent(&mut self, count: usize) {
        self.outgoing.drain(..count);
    }

    /// Zero means connected. A last message that no socket has taken goes out with the first data, if
    /// there will be room for it.
    pub fn answer_server(&mut self, output: &mut [u8]) -> Progress {
        if self.has_shaken_hands() && self.outgoing.len() <= CHANGE_CIPHER_SPEC.len() + ROOM_BEFORE_DATA {
            self.hello = None;
            return Ok(0);
        }
        self.continue_handshake(output)
    }

    pub fn accept(&mut self, input: &[u8], output: &mut [u8]) -> Progress {
        match self.state() {
            State::Unused => self.connection = Some(self.new_server()?),
            State::Accepting => {}
            _ => return Err(Problem::InvalidState),
        }
        self.exchange(input)?;
        if let State::Connected = self.state() {
            self.hand_over(output)
        } else {
            self.continue_handshake(output)
        }
    }

    pub fn encrypt(&mut self, input: &[u8], output: &mut [u8]) -> Progress {
        let connection = self.established()?;
        connection.set_buffer_limit(None);
        connection.writer().write_all(input)?;
        self.exchange(&[])?;
        // The end of a handshake may fit only without this.
        if self.outgoing.len() > output.len() && self.outgoing.starts_with(&CHANGE_CIPHER_SPEC) {
            self.outgoing.drain(..CHANGE_CIPHER_SPEC.len());
        }
        self.hand_over(output)
    }

    /// Gives one record at a time. What does not fit is kept for the next call.
    pub fn decrypt(&mut self, input: &[u8], output: &mut [u8]) -> Progress {
        self.established()?;
        self.exchange(input)?;
        let count = self.decrypted.front_mut().map_or(Ok(0), |record| record.read(output))?;
        self.decrypted.pop_front_if(|record| record.is_empty());
        Ok(count)
    }

    fn established(&mut self) -> Result<&mut Connection, Problem> {
        self.connection
            .as_mut()
            .filter(|connection| !connection.is_handshaking())
            .ok_or(Problem::InvalidState)
    }

    /// Takes in all of `input`, and gathers whatever there then is to read or to send.
    fn exchange(&mut self, mut input: &[u8]) -> Result<(), Problem> {
        let connection = self.connection.as_mut().ok_or(Problem::InvalidState)?;
        // Nothing is read after the peer has said goodbye.
        while !input.is_empty() && connection.read_tls(&mut input)? > 0 {
            connection.process_new_packets()?;
            let mut reader = connection.reader();
            while let Ok(record @ [_, ..]) = reader.fill_buf() {
                let record = record.to_vec();
                reader.consume(record.len());
                self.decrypted.push_back(record.into());
            }
        }
        while connection.wants_write() {
            connection.write_tls(&mut self.outgoing)?;
        }
        Ok(())
    }

    fn continue_handshake(&mut self, output: &mut [u8]) -> Progress {
        if self.outgoing.is_empty() { Err(Problem::NeedsMoreData) } else { self.hand_over(output) }
    }

    fn hand_over(&mut self, output: &mut [u8]) -> Progress {
        output.get_mut(..self.outgoing.len()).ok_or(Problem::BufferTooSmall)?.copy_from_slice(&self.outgoing);
        Ok(std::mem::take(&mut self.outgoing).len())
    }
}
