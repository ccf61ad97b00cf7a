//! Judging a server's certificate, and keeping the verdict for the image to ask about.

use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::self_signed;

/// The system's trusted certificates, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
#[derive(Debug)]
pub struct Trust {
    authorities: RootCertStore,
    certificates: Vec<CertificateDer<'static>>,
}

impl Trust {
    pub fn of_system() -> Trust {
        let (found, mut authorities) = (rustls_native_certs::load_native_certs(), RootCertStore::empty());
        found.errors.iter().for_each(|error| log::warn!("TLS: {error}"));
        authorities.add_parsable_certificates(found.certs.iter().cloned());
        Trust { authorities, certificates: found.certs }
    }

    pub fn has(&self, certificate: &CertificateDer) -> bool {
        self.certificates.contains(certificate)
    }
}

/// What is wrong with a certificate, in the image's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Absent = -1,
    Valid = 0,
    Other = 1,
    Untrusted = 2,
    Expired = 4,
    WrongPurpose = 8,
    WrongName = 16,
    Revoked = 32,
}

impl Verdict {
    fn of(error: &Error) -> Verdict {
        use CertificateError::*;
        match error {
            Error::InvalidCertificate(problem) => match problem {
                UnknownIssuer => Verdict::Untrusted,
                Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => Verdict::Expired,
                InvalidPurpose | InvalidPurposeContext { .. } => Verdict::WrongPurpose,
                NotValidForName | NotValidForNameContext { .. } => Verdict::WrongName,
                Revoked => Verdict::Revoked,
                _ => Verdict::Other,
            },
            _ => Verdict::Other,
        }
    }
}

#[derive(Debug)]
pub struct Verifier {
    pub trust: Arc<Trust>,
    pub algorithms: WebPkiSupportedAlgorithms,
    /// An image that names no server compares the peer's name itself.
    pub checks_name: bool,
    /// Whether a bad certificate ends the handshake, or is only reported.
    pub refuses: bool,
    pub verdict: OnceLock<Verdict>,
}

impl Verifier {
    fn judge(
        &self,
        own: &CertificateDer,
        issuers: &[CertificateDer],
        name: &ServerName,
        now: UnixTime,
    ) -> Result<(), Error> {
        let certificate = ParsedCertificate::try_from(own)?;
        let check_name = || if self.checks_name { verify_server_name(&certificate, name) } else { Ok(()) };
        if self.trust.has(own) {
            self_signed::check_use(own, now)?;
            let is_named = |common: String| common.eq_ignore_ascii_case(&name.to_str());
            return check_name().or_else(|error| {
                self_signed::common_name(own).is_some_and(is_named).then_some(()).ok_or(error)
            });
        }
        let (authorities, algorithms) = (&self.trust.authorities, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(&certificate, authorities, issuers, now, algorithms) {
            Ok(()) => check_name(),
            // That it claims to be an authority is the lesser of its faults.
            Err(error)
                if Verdict::of(&error) == Verdict::Other && self_signed::names_itself_as_issuer(own) =>
            {
                Err(CertificateError::UnknownIssuer.into())
            }
            Err(error) => Err(error),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        issuers: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let outcome = self.judge(own, issuers, name, now);
        self.verdict.get_or_init(|| outcome.as_ref().map_or_else(Verdict::of, |()| Verdict::Valid));
        match outcome {
            Err(error) if self.refuses => Err(error),
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
