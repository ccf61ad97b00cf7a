//! A real image, used as a child would use it.

use std::fs;

use crate::desktop::{Desktop, eventually};

#[test]
#[ignore = "needs Xvfb, xdotool and Debian's scratch"]
fn scratch_builds_and_runs_a_script() {
    const MOTION: u32 = 0x4A_6CD4;
    const PEN: u32 = 0x00_A178;
    const CAT: u32 = 0x23_1F20;
    const INK: u32 = 0x00_00FF;
    let desktop = Desktop::start();
    let image = desktop.scratch.write("Scratch.image", fs::read("/usr/share/scratch/Scratch.image").unwrap());
    let _scratch = desktop
        .open(desktop.scratch.simoun().arg("--no-sound").arg(image).env("HOME", desktop.scratch.folder()));
    // Scratch takes a hasty hand for a double click.
    let click = |x: usize, y: usize| desktop.act(&format!("mousemove {x} {y} sleep 0.6 click 1 sleep 0.6"));
    // It also polls the mouse, so on a busy machine it can miss a drag, or take it for a long press.
    let take_block = |category: usize, from: usize, to: usize, color: u32| {
        eventually("a block in the hand", || {
            click(500, 600);
            click(55, category);
            desktop.await_pixel(15, from, color);
            desktop.act(&format!(
                "mousemove 30 {from} sleep 0.6 mousedown 1 sleep 0.6 mousemove 50 {from} sleep 0.6"
            ));
            desktop.act(&format!("mousemove 300 {to} sleep 1 mouseup 1 sleep 1"));
            (to - 3..to + 3).any(|y| desktop.screenshot()(285, y) == color)
        })
    };
    desktop.await_pixel(765, 285, CAT);

    // "pen down", then "move 150 steps".
    take_block(131, 218, 200, PEN);
    take_block(60, 176, 221, MOTION);
    click(333, 221);
    desktop.act("key 1 5 0 Return");
    click(300, 200);
    desktop.await_pixel(860, 251, INK);
    desktop.await_pixel(765 + 150, 285, CAT);
}
