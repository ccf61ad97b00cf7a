//! TLS clients and servers, with each other and with OpenSSL.

use std::process::Command;

use crate::support::{Running, Scratch};

#[test]
#[ignore = "needs openssl"]
fn a_tls_client_accepts_only_a_good_certificate() {
    const NEW_KEY: &str = "openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    let scratch = Scratch::new();
    scratch.write("names", "subjectAltName=DNS:localhost");
    scratch.shell(&format!("{NEW_KEY} -subj /CN=localhost -keyout key -out request")).exits(0);
    for authority in ["trusted", "stranger"] {
        scratch
            .shell(&format!("{NEW_KEY} -x509 -subj /CN={authority} -keyout {authority}.key -out {authority}"))
            .exits(0);
    }
    for (name, authority, days) in
        [("good", "trusted", 1), ("unknown", "stranger", 1), ("old", "trusted", -1)]
    {
        scratch.shell(&format!(
            "openssl x509 -req -in request -extfile names -CA {authority} -CAkey {authority}.key -days {days} -out {name}"
        )).exits(0);
        concatenate(&scratch, [name, "key"], name);
    }
    let mut command = scratch.script(&["--headless"], "SqueakSSL", include_str!("../host/tls.st"));
    command.env("SSL_CERT_FILE", "trusted").env_remove("SSL_CERT_DIR");
    let accepted = "'0 0 localhost ping pong'";
    let lines = [accepted, accepted, "'-5 16 '", "'-5 2 '", "'-5 4 '"];
    Running::start(command.env_remove("SIMOUN_TLS_VERIFY")).expect(&lines);
    let lines = [accepted, accepted, "'0 16  ping pong'", "'0 2  ping pong'", "'0 4  ping pong'"];
    Running::start(command.env("SIMOUN_TLS_VERIFY", "image")).expect(&lines);
}

#[test]
#[ignore = "needs openssl"]
fn an_unusable_certificate_file_is_named_with_its_fault() {
    let scratch = Scratch::new();
    for (name, kind) in [("short", "rsa:1024"), ("one", "ed25519"), ("other", "ed25519")] {
        scratch
            .shell(&format!(
                "openssl req -x509 -newkey {kind} -nodes -subj /CN=a -keyout {name}.key -out {name}"
            ))
            .exits(0);
    }
    concatenate(&scratch, ["short", "short.key"], "weak");
    concatenate(&scratch, ["one", "other.key"], "mixed");
    for (file, fault) in [
        ("absent", "No such file"),
        ("one", "it has no unencrypted private key"),
        ("one.key", "it has only a key"),
        ("mixed", "its key is that of another certificate"),
        ("weak", "its key is not RSA of 2,048 to 4,096 bits"),
    ] {
        let script = format!(
            "#(accept:with:with:with:with: connect:with:with:with:with:) do: [:handshake | | session |
                session := nil create. nil setStringProperty: session with: 1 with: '{file}'.
                (nil perform: handshake withArguments: {{session. ''. 1. 0. String new: 4096}}) say].
            Smalltalk quitPrimitive: 0!"
        );
        let outcome = Running::start(&mut scratch.script(&["--headless"], "SqueakSSL", &script)).finish();
        let log = &outcome.prints("-5\n-5").stderr;
        assert_eq!(log.matches(&format!("{file:?}: {fault}")).count(), 2, "{log}");
    }
}

/// What `openssl req -x509` makes, with its key in the same file.
fn concatenate(scratch: &Scratch, parts: [&str; 2], whole: &str) {
    scratch.write(whole, parts.map(|part| scratch.read(part)).concat());
}

fn self_signed(scratch: &Scratch, name: &str, options: &str) {
    scratch
        .shell(&format!(
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out {name}{options}"
        ))
        .exits(0);
    concatenate(scratch, [name, "key"], name);
}

#[test]
#[ignore = "needs openssl"]
fn a_self_signed_certificate_is_good_if_it_is_trusted() {
    let scratch = Scratch::new();
    self_signed(&scratch, "good", "");
    self_signed(&scratch, "unknown", "");
    scratch.shell("openssl x509 -in unknown -key key -days -1 -out old").exits(0);
    concatenate(&scratch, ["old", "key"], "old");
    concatenate(&scratch, ["good", "old"], "trusted");
    let mut command = scratch.script(&["--headless"], "SqueakSSL", include_str!("../host/tls.st"));
    command.env("SSL_CERT_FILE", "trusted").env_remove("SSL_CERT_DIR").env_remove("SIMOUN_TLS_VERIFY");
    let accepted = "'0 0 localhost ping pong'";
    Running::start(&mut command).expect(&[accepted, accepted, "'-5 16 '", "'-5 2 '", "'-5 4 '"]);
}

/// The server sends no tickets, so it says nothing at all until the handshake is over.
fn hear_greeting_and_answer(server_options: &str, client_certificate: &str) {
    let scratch = Scratch::new();
    self_signed(&scratch, "server", "");
    self_signed(&scratch, "client", "");
    let mut command = Command::new("openssl");
    command
        .current_dir(scratch.folder())
        .args("s_server -accept 127.0.0.1:0 -cert server -num_tickets 0".split(' '));
    let mut server = Running::start(command.args(server_options.split(' ')));
    let port = std::iter::repeat_with(|| server.line())
        .find_map(|line| Some(line.strip_prefix("ACCEPT 127.0.0.1:")?.to_owned()));
    let script = format!(
        "{}| socket session buffer input count |
        socket := Socket new family: 0 type: 0. nil socketConnectToPort: socket handle with: #[127 0 0 1] with: {}. socket settle.
        session := nil create. buffer := String new: 4096. input := ''.
        nil setStringProperty: session with: 2 with: 'localhost'; setStringProperty: session with: 1 with: '{client_certificate}'.
        [(count := nil connect: session with: input with: 1 with: input size with: buffer) = 0] whileFalse: [
            count > 0 ifTrue: [socket write: (buffer first: count)]. input := socket read].
        input := ''.
        [(count := nil decrypt: session with: input with: 1 with: input size with: buffer) = 0] whileTrue: [input := socket read].
        (buffer first: count) say.
        input := 'QUIT', (String with: (Character value: 10)). buffer := String new: input size + 100.
        socket write: (buffer first: (nil encrypt: session with: input with: 1 with: input size with: buffer))!",
        include_str!("../host/sockets.st"),
        port.unwrap(),
    );
    let mut command = scratch.script(&["--headless"], "SocketPlugin SqueakSSL", &script);
    let client = Running::start(command.env("SSL_CERT_FILE", "server"));
    while !server.line().starts_with("CIPHER is") {}
    server.type_in("220 hello");
    client.expect(&["'220 hello'"]);
    while server.line() != "QUIT" {}
}

#[test]
#[ignore = "needs openssl"]
fn a_server_may_speak_first() {
    hear_greeting_and_answer("-tls1_3", "");
    hear_greeting_and_answer("-tls1_2", "");
}

#[test]
#[ignore = "needs openssl"]
fn a_client_can_show_a_certificate() {
    hear_greeting_and_answer("-tls1_3 -Verify 1 -verify_return_error -CAfile client", "client");
    hear_greeting_and_answer("-tls1_2 -Verify 1 -verify_return_error -CAfile client", "client");
}
