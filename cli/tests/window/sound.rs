//! Playing samples, with a device and without.

use crate::support::{Running, Scratch};

#[test]
fn sound_is_used_up_without_a_device() {
    let script = "| ready left | ready := Semaphore new. left := 4000.
        nil soundStartWithSemaphore: 1000 with: 8000 with: true with: ready register.
        nil soundAvailableSpace say.
        [left > 0] whileTrue: [left := left - (nil soundPlaySamples: left with: (Bitmap new: 4000) with: 1). ready wait].
        (nil soundPlaySamples: 2 with: (Bitmap new: 1) with: 1) say. nil soundStop; soundAvailableSpace. left say!";
    let scratch = Scratch::plain();
    Running::start(&mut scratch.script(&["--headless", "--no-sound"], "SoundPlugin", script))
        .expect(&["4000", "#failed", "0"]);
}

/// ALSA's `file` device hands the frames to `od`, which prints each that differs from the one before.
#[cfg(feature = "sound")]
#[test]
fn sound_reaches_the_device_or_else_is_used_up() {
    let script = "| ready left | ready := Semaphore new. nil soundStartWithSemaphore: 1000 with: 8000 with: true with: ready register.
        left := nil soundAvailableSpace.
        nil soundPlaySamples: 2 with: ((Bitmap new: 2) at: 1 put: 16r20001; at: 2 put: 16rFFFC0003; yourself) with: 1.
        [nil soundAvailableSpace < left] whileTrue: [ready wait]. ready wait. nil soundStop. #stopped say!";
    let file_device =
        r#"pcm.default { type file slave.pcm { type null } file "|od -An -td2 -w4 | grep [1-9] | xargs" }"#;
    for (configuration, lines) in [(file_device, &["1 2 3 -4", "#stopped"][..]), ("", &["#stopped"])] {
        let scratch = Scratch::plain();
        let mut command = scratch.script(&["--headless"], "SoundPlugin", script);
        Running::start(command.env("ALSA_CONFIG_PATH", scratch.write("alsa.conf", configuration)))
            .expect(lines);
    }
}
