//! A server's certificate that is itself trusted, such as `openssl req -x509` makes. It calls itself an
//! authority and has only a common name, both of which the rules for the public web refuse.

use rustls::CertificateError;
use rustls::pki_types::UnixTime;
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::ext::pkix::{ExtendedKeyUsage, SubjectAltName};

/// Checks its dates, and that it is not meant for something other than a server.
pub fn check_use(certificate: &[u8], now: UnixTime) -> Result<(), CertificateError> {
    let certificate = Certificate::from_der(certificate).or(Err(CertificateError::BadEncoding))?;
    let (contents, now) = (certificate.tbs_certificate(), now.as_secs());
    let purposes = contents.get_extension::<ExtendedKeyUsage>().or(Err(CertificateError::BadEncoding))?;
    if now < contents.validity().not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now > contents.validity().not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else if purposes.is_some_and(|(_, purposes)| !purposes.0.contains(&ID_KP_SERVER_AUTH)) {
        Err(CertificateError::InvalidPurpose)
    } else {
        Ok(())
    }
}

/// It counts only in a certificate that lists no other names.
pub fn common_name(certificate: &[u8]) -> Option<String> {
    let certificate = Certificate::from_der(certificate).ok()?;
    let contents = certificate.tbs_certificate();
    let name = contents.subject().common_name().ok()??.value().into_owned();
    contents.get_extension::<SubjectAltName>().ok()?.is_none().then_some(name)
}

pub fn names_itself_as_issuer(certificate: &[u8]) -> bool {
    Certificate::from_der(certificate)
        .is_ok_and(|it| it.tbs_certificate().subject() == it.tbs_certificate().issuer())
}
