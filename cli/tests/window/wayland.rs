//! What is different on Wayland, with Weston for the compositor.

use std::process::Command;

use crate::desktop::{Desktop, SCREEN, eventually};
use crate::support::Running;

struct Compositor {
    _weston: Running,
    desktop: Desktop,
}

impl Compositor {
    fn start(options: &str) -> Compositor {
        let desktop = Desktop::start();
        let folder = desktop.scratch.folder();
        let weston = desktop.beside(&format!(
            "XDG_RUNTIME_DIR={} weston --no-config --socket=wayland --log=/dev/null {options}",
            folder.display()
        ));
        eventually("Weston's socket", || folder.join("wayland").exists());
        Compositor { _weston: weston, desktop }
    }

    fn client(&self, command: &mut Command) -> Running {
        let socket = self.desktop.scratch.path("wayland");
        Running::start(command.env_remove("DISPLAY").env("WAYLAND_DISPLAY", socket))
    }

    fn run(&self, script: &str) -> Running {
        self.client(&mut self.desktop.scratch.script(&[], "", &format!("{SCREEN}{script}!")))
    }
}

#[test]
#[ignore = "needs Xvfb and Weston"]
fn the_image_is_told_the_scale_as_it_starts_and_keeps_its_pixels() {
    let compositor = Compositor::start("--backend=headless-backend.so --width=1200 --height=900 --scale=2");
    let image = compositor
        .run("nil scaleFactor say. (Delay forSeconds: 1) wait. {nil scaleFactor. nil screenSize} say");
    image.expect(&["2.0", "#(2.0 1024@768)"]);
}

#[test]
#[ignore = "needs Xvfb, xdotool, Weston and wl-clipboard"]
fn the_clipboard_is_shared_with_other_programs() {
    let compositor = Compositor::start("--backend=x11-backend.so --use-pixman --shell=kiosk-shell.so");
    let image = compositor.run(
        "| await text | await := [:holds | [holds value] whileFalse: [(Delay forMilliseconds: 20) wait]].
        await value: [nil clipboard: 'ours'. nil clipboard = 'ours']. #copied say.
        await value: [(#('' 'ours') includes: (text := nil clipboard)) not]. text asByteArray asArray say",
    );
    compositor.desktop.act("search --sync --onlyvisible --class Weston windowfocus --sync");
    image.expect(&["#copied"]);
    compositor.client(&mut Command::new("wl-paste")).expect(&["ours"]);
    let _owner = compositor.client(Command::new("wl-copy").args(["--foreground", "añ\n"]));
    image.expect(&["#(97 195 177 13)"]);
}
