//! Sockets and name lookup.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::thread;

use crate::support::{PATIENCE, Running, Scratch};

fn start(scratch: &Scratch, script: &str) -> Running {
    let script = format!("{}{script}!", include_str!("../host/sockets.st"));
    Running::start(&mut scratch.script(&["--headless"], "SocketPlugin", &script))
}

fn expect(script: &str, lines: &[&str]) {
    start(&Scratch::new(), script).expect(lines);
}

const ECHO_SERVER: &str = "| listener | listener := Socket new family: 0 type: 0. listener listen say.
    [| caller | caller := listener nextCaller. [caller echo] fork] repeat";

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

#[test]
fn a_server_keeps_many_connections_apart() {
    let scratch = Scratch::new();
    let server = start(&scratch, ECHO_SERVER);
    let port = server.line().parse().unwrap();
    // The usual limit on descriptors allows this process few more.
    let clients: Vec<_> = (0..900).map(|_| connect(port)).collect();
    for round in 0..5u64 {
        let numbered = || clients.iter().zip(round << 32..);
        numbered().for_each(|(mut client, number)| client.write_all(&number.to_le_bytes()).unwrap());
        for (mut client, number) in numbered() {
            let mut answer = [0; 8];
            client.read_exact(&mut answer).unwrap();
            assert_eq!(answer, number.to_le_bytes());
        }
    }
}

/// The parent closes each connection at once, so the next has the same descriptor.
#[test]
fn a_server_can_fork_for_each_connection() {
    let script = "| listener | listener := Socket new family: 0 type: 0. listener listen say.
        [| caller | caller := listener nextCaller.
            nil forkSqueak = 0 ifTrue: [caller echo. Smalltalk quitPrimitive: 0].
            nil socketDestroy: caller handle] repeat";
    let (scratch, script) = (Scratch::new(), format!("{}{script}!", include_str!("../host/sockets.st")));
    let server =
        Running::start(&mut scratch.script(&["--headless"], "SocketPlugin UnixOSProcessPlugin", &script));
    let clients = [server.line().parse().unwrap(); 5].map(connect);
    for (mut client, number) in clients.iter().cycle().zip(0..50) {
        let mut answer = [0];
        client.write_all(&[number]).and_then(|()| client.read_exact(&mut answer)).unwrap();
        assert_eq!(answer, [number]);
    }
}

#[test]
fn closing_does_not_wait_for_a_peer_that_reads_nothing() {
    let script = "| listener caller | listener := Socket new family: 0 type: 0. listener listen say.
        #(socketCloseConnection: socketDestroy:) do: [:ending |
            caller := listener nextCaller handle.
            nil socketSetOptions: caller with: 'SO_LINGER' with: '100000'.
            [(nil socketSendDataBufCount: caller with: (String new: 65536) with: 1 with: 65536) > 0] whileTrue.
            nil perform: ending with: caller. ending say]";
    let scratch = Scratch::new();
    let server = start(&scratch, script);
    let _clients = [server.line().parse().unwrap(); 2].map(connect);
    server.expect(&["#socketCloseConnection:", "#socketDestroy:"]);
}

#[test]
fn a_stream_that_overfills_the_buffers_arrives_whole() {
    let scratch = Scratch::new();
    let server = start(&scratch, ECHO_SERVER);
    let client = connect(server.line().parse().unwrap());
    let (sent, mut received): (Vec<u8>, _) =
        ((0..6_000_000u32).flat_map(u32::to_le_bytes).collect(), Vec::new());
    thread::scope(|scope| {
        scope.spawn(|| (&client).write_all(&sent).and_then(|()| client.shutdown(Shutdown::Write)).unwrap());
        // The server meanwhile finds that it cannot send.
        thread::sleep(std::time::Duration::from_millis(300));
        (&client).read_to_end(&mut received).unwrap();
    });
    assert!(received == sent);
}

#[test]
fn a_refused_connection_says_why() {
    let script =
        "| bound client | bound := Socket new family: 0 type: 0. client := Socket new family: 0 type: 0.
        nil socketBindToPort: bound handle with: #[127 0 0 1] with: 0.
        nil socketConnectToPort: client handle with: #[127 0 0 1] with: (nil socketLocalPort: bound handle).
        client settle say. ((nil socketError: client handle) > 0) say.
        nil socketDestroy: client handle. client status say";
    expect(script, &["0", "true", "#failed"]);
}

#[test]
fn small_writes_go_at_once_unless_the_image_says_otherwise() {
    let script = "| listener client server | listener := Socket new family: 0 type: 0. client := Socket new family: 0 type: 0.
        nil socketConnectToPort: client handle with: #[127 0 0 1] with: listener listen. server := listener nextCaller.
        nil socketSetOptions: client handle with: 'TCP_NODELAY' with: '0'.
        {server. client} do: [:each | (nil socketGetOptions: each handle with: 'TCP_NODELAY') say]";
    expect(script, &["#(0 1)", "#(0 0)"]);
}

#[test]
fn datagrams_carry_their_sender() {
    let script = "| from to buffer got | from := Socket new family: 0 type: 1. to := Socket new family: 0 type: 1.
        from listen. buffer := String new: 3.
        (nil socketSendUDPDataBufCount: from handle with: 'hello' with: #[127 0 0 1] with: to listen with: 2 with: 4) say.
        to awaitData. got := nil socketReceiveUDPDataBufCount: to handle with: buffer with: 1 with: 3.
        buffer say. ((got at: 2) = #[127 0 0 1]) say. ((got at: 3) = (nil socketLocalPort: from handle)) say. got last say.
        (nil socketReceiveDataBufCount: to handle with: buffer with: 2 with: 3) say";
    expect(script, &["4", "'ell'", "true", "true", "true", "#failed"]);
}

#[test]
fn a_lookup_signals_when_it_is_done() {
    let script =
        "| done | done := Semaphore new. nil resolverStatus say. nil initializeNetwork: done register.
        nil resolverStartNameLookup: 'localhost'. done wait.
        nil resolverStatus say. (nil resolverNameLookupResult = #[127 0 0 1]) say";
    expect(script, &["0", "1", "true"]);
}

#[test]
fn other_processes_run_while_one_looks_up_a_name() {
    let script = "| address done turns ports |
        turns := 0. [turns := turns + 1] fork.
        nil resolverGetAddressInfo: 'localhost' with: '0' with: 0 with: 2 with: 1 with: 1. turns say.
        address := ByteArray new: nil resolverGetAddressInfoSize. nil resolverGetAddressInfoResult: address.
        done := Semaphore new. ports := Array new: 20.
        1 to: 20 do: [:index | [| name |
            nil resolverGetNameInfo: (address copy socketAddressSetPort: 64000 + index) with: 0.
            name := String new: nil resolverGetNameInfoServiceSize. nil resolverGetNameInfoServiceResult: name.
            ports at: index put: name. done signal] fork].
        20 timesRepeat: [done wait].
        (ports = ((64001 to: 64020) collect: [:port | port printString])) say";
    expect(script, &["1", "true"]);
}

#[test]
fn an_image_saved_during_a_lookup_does_not_wait_for_it() {
    let script = "!Object methodsFor: 'testing'!
        save <primitive: 97>! !
        | done isResumed | done := Semaphore new.
        [nil resolverGetAddressInfo: 'localhost' with: '0' with: 0 with: 2 with: 1 with: 1. done signal] forkAt: Processor activePriority + 1.
        isResumed := nil save. done wait. Smalltalk quitPrimitive: (isResumed ifTrue: [7] ifFalse: [6])";
    let scratch = Scratch::new();
    start(&scratch, script).finish().exits(6);
    scratch.run(&["--headless", "test.image"]).exits(7);
}

#[test]
fn the_end_of_a_stream_is_seen_behind_its_last_bytes() {
    let script = "| listener client server | listener := Socket new family: 0 type: 0. client := Socket new family: 0 type: 0.
        nil socketConnectToPort: client handle with: #[127 0 0 1] with: listener listen. client settle.
        server := listener nextCaller. client write: 'one'. server read say.
        client write: 'two'. (nil socketReceiveDataAvailable: server handle) say. server read say.
        client write: 'three'. nil socketCloseConnection: client handle. (Delay forMilliseconds: 50) wait.
        server read say. server read say. server status say";
    expect(script, &["'one'", "true", "'two'", "'three'", "nil", "3"]);
}

fn talk_through_socket_addresses(host: &str) {
    let script = format!(
        "| address family listener client name |
        nil resolverGetAddressInfo: '{host}' with: '0' with: 1 with: 0 with: 1 with: 1.
        address := ByteArray new: nil resolverGetAddressInfoSize. nil resolverGetAddressInfoResult: address.
        family := nil resolverGetAddressInfoFamily.
        listener := Socket new family: family type: 0. client := Socket new family: family type: 0.
        nil socketBindTo: listener handle with: address; socketListenWithBacklog: listener handle with: 4.
        address socketAddressSetPort: (nil socketLocalPort: listener handle).
        nil socketConnectTo: client handle with: address. client settle; write: 'hello'.
        listener nextCaller read say.
        nil socketLocalAddressResult: client handle with: address; resolverGetNameInfo: address with: 1.
        name := String new: nil resolverGetNameInfoHostSize. nil resolverGetNameInfoHostResult: name. name say"
    );
    expect(&script, &["'hello'", &format!("'{host}'")]);
}

#[test]
fn socket_addresses_hold_ipv4() {
    talk_through_socket_addresses("127.0.0.1");
}

#[test]
#[ignore = "needs IPv6 on the loopback interface"]
fn socket_addresses_hold_ipv6() {
    talk_through_socket_addresses("::1");
}

/// Declares and connects `client` and `server`, after the script's own `temporaries`.
fn expect_of_pair(temporaries: &str, script: &str, lines: &[&str]) {
    let pair = "listener := Socket new family: 0 type: 0. client := Socket new family: 0 type: 0.
        nil socketConnectToPort: client handle with: #[127 0 0 1] with: listener listen. client settle.
        server := listener nextCaller.";
    expect(&format!("| listener client server {temporaries} | {pair} {script}"), lines);
}

#[test]
fn the_status_shows_the_peers_close_without_a_read() {
    let script = "nil socketReceiveDataAvailable: client handle. client status say.
        nil socketCloseConnection: server handle. client awaitEnd say";
    expect_of_pair("", script, &["2", "3"]);
    let script = "nil socketReceiveDataAvailable: client handle.
        nil socketAbortConnection: server handle. client awaitEnd say";
    expect_of_pair("", script, &["3"]);
}

/// Pharo's SocketStream drops what it is given once the status shows the close, and raises no error.
#[test]
fn a_socket_that_only_sends_learns_of_the_close_from_a_send() {
    for earlier in ["", "client write: 'one'. server read."] {
        let script = format!(
            "client status. {earlier} nil socketAbortConnection: server handle.
            (Delay forMilliseconds: 50) wait. client status say.
            (nil socketSendDataBufCount: client handle with: 'two' with: 1 with: 3) say. client status say"
        );
        expect_of_pair("", &script, &["2", "0", "3"]);
    }
}

#[test]
fn a_peer_that_only_stops_sending_is_still_connected_for_its_reply() {
    let script = "| listener caller | listener := Socket new family: 0 type: 0. listener listen say.
        caller := listener nextCaller. (Delay forMilliseconds: 200) wait.
        caller status; status; read. caller status say. caller write: 'reply'; echo";
    let scratch = Scratch::new();
    let server = start(&scratch, script);
    let mut client = connect(server.line().parse().unwrap());
    client.write_all(b"request").and_then(|()| client.shutdown(Shutdown::Write)).unwrap();
    server.expect(&["2"]);
    assert_eq!(std::io::read_to_string(client).unwrap(), "reply");
}

#[test]
fn whatever_ends_a_socket_wakes_all_who_wait_on_it() {
    for ending in ["socketCloseConnection:", "socketAbortConnection:", "socketDestroy:"] {
        for end in ["client", "server"] {
            let script = format!(
                "done := Semaphore new.
                {{[client awaitData]. [client awaitData]. [client awaitEnd]. [client awaitEnd]}} do: [:wait |
                    [wait value. done signal] forkAt: Processor activePriority + 1].
                nil {ending} {end} handle. 4 timesRepeat: [done wait]. #woken say"
            );
            expect_of_pair("done", &script, &["#woken"]);
        }
    }
}

#[test]
fn a_datagram_socket_answers_its_last_sender() {
    let script = "| server port | server := Socket new family: 0 type: 1. port := server listen.
        2 timesRepeat: [| client | client := Socket new family: 0 type: 1.
            nil socketConnectToPort: client handle with: #[127 0 0 1] with: port. client write: 'ping'.
            server read say. ((nil socketRemotePort: server handle) = (nil socketLocalPort: client handle)) say.
            server write: 'pong'. client read say]";
    expect(script, &["'ping'", "true", "'pong'", "'ping'", "true", "'pong'"]);
}

#[test]
fn datagram_sockets_share_a_port() {
    let script = "| port second | port := (Socket new family: 0 type: 1) listen. second := Socket new family: 0 type: 1.
        nil socketBindToPort: second handle with: #[127 0 0 1] with: port. ((nil socketLocalPort: second handle) = port) say";
    expect(script, &["true"]);
}

#[test]
fn a_refused_datagram_costs_only_itself() {
    // A socket that is connected elsewhere keeps its port, and refuses everyone else's datagrams.
    let script = "| client server port | client := Socket new family: 0 type: 1. server := Socket new family: 0 type: 1.
        port := server listen. nil socketConnectToPort: server handle with: #[127 0 0 1] with: port.
        nil socketConnectToPort: client handle with: #[127 0 0 1] with: port. client write: 'lost'.
        nil socketConnectToPort: server handle with: #[127 0 0 1] with: (nil socketLocalPort: client handle).
        (nil socketSendDataBufCount: client handle with: 'next' with: 1 with: 4) say.
        server read say. client status say. ((nil socketError: client handle) > 0) say";
    expect(script, &["4", "'next'", "2", "true"]);
}

#[test]
fn unix_domain_sockets_listen_connect_and_have_names() {
    let script = "| address listener client name |
        nil resolverGetAddressInfo: '' with: 'socket' with: 0 with: 1 with: 1 with: 0. nil resolverGetAddressInfoFamily say.
        address := ByteArray new: nil resolverGetAddressInfoSize. nil resolverGetAddressInfoResult: address.
        listener := Socket new family: 1 type: 0. client := Socket new family: 1 type: 0.
        nil socketBindTo: listener handle with: address; socketListenWithBacklog: listener handle with: 4.
        nil socketConnectTo: client handle with: address. client settle; write: 'hello'. listener nextCaller read say.
        address := ByteArray new: (nil socketRemoteAddressSize: client handle).
        nil socketRemoteAddressResult: client handle with: address; resolverGetNameInfo: address with: 0.
        name := String new: nil resolverGetNameInfoServiceSize. nil resolverGetNameInfoServiceResult: name. name say.
        listener nextCaller echo";
    let scratch = Scratch::new();
    let server = start(&scratch, script);
    server.expect(&["1", "'hello'", "'socket'"]);
    let mut client = std::os::unix::net::UnixStream::connect(scratch.path("socket")).unwrap();
    client.write_all(b"echo").and_then(|()| client.shutdown(Shutdown::Write)).unwrap();
    assert_eq!(std::io::read_to_string(client).unwrap(), "echo");
}
