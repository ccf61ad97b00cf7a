//! Named primitives, and the host: files, graphics, large integers, strings, codecs.
//!
//! Each plugin is a table of typed functions (see `simoun_vm::plugin`). Those functions check and
//! borrow their arguments, and leave the work to code on plain slices that knows nothing of the heap.

mod balloon;
mod bitblt;
mod bmp;
mod code_paradise;
mod compiler;
mod digests;
pub mod display;
#[cfg(feature = "ffi")]
mod external;
#[cfg(feature = "ffi")]
mod ffi;
mod files;
mod floats;
mod geometry;
mod host;
mod integers;
mod jpeg;
mod locale;
mod network;
mod objects;
mod os_process;
mod scratch;
mod simd;
pub mod sound;
mod strings;
#[cfg(feature = "tls")]
mod tls;
mod vectors;
#[cfg(feature = "window")]
pub mod window;
mod zip;

pub use files::close_files;
pub use files::stand_ins::stand_in_for;
pub use os_process::signal_children_on_exit;
use simoun_vm::plugin::Plugin;

pub fn all() -> Vec<Plugin> {
    vec![
        balloon::PLUGIN,
        bitblt::PLUGIN,
        bmp::PLUGIN,
        code_paradise::PLUGIN,
        compiler::PLUGIN,
        digests::MD5,
        digests::SHA1,
        digests::SHA2,
        display::PLUGIN,
        display::formats::PLUGIN,
        display::host_window::DROP,
        display::host_window::PLUGIN,
        #[cfg(feature = "ffi")]
        external::PLUGIN,
        #[cfg(feature = "ffi")]
        ffi::PLUGIN,
        #[cfg(feature = "ffi")]
        ffi::alien::PLUGIN,
        #[cfg(feature = "ffi")]
        ffi::surfaces::PLUGIN,
        #[cfg(feature = "ffi")]
        ffi::threaded::PLUGIN,
        files::PLUGIN,
        files::asynchronous::PLUGIN,
        files::attributes::PLUGIN,
        floats::arrays::FLOAT_32,
        floats::arrays::FLOAT_64,
        floats::math::PLUGIN,
        floats::matrices::PLUGIN,
        host::ENTROPY,
        host::ENVIRONMENT,
        host::SECURITY,
        host::UUID,
        integers::PLUGIN,
        jpeg::PLUGIN,
        locale::PLUGIN,
        network::PLUGIN,
        os_process::PLUGIN,
        os_process::aio::PLUGIN,
        os_process::forking::DISPLAY_CONTROL,
        scratch::PLUGIN,
        sound::PLUGIN,
        sound::adpcm::PLUGIN,
        sound::mixers::PLUGIN,
        strings::PLUGIN,
        #[cfg(feature = "tls")]
        tls::PLUGIN,
        vectors::PLUGIN,
        zip::PLUGIN,
    ]
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};

    pub fn seeded(cases: u32) -> Config {
        Config { cases, rng_seed: RngSeed::Fixed(1980), failure_persistence: None, ..Config::default() }
    }
}
