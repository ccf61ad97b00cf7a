//! What the command line can ask of a VM.

use std::ffi::OsString;
use std::path::PathBuf;

use simoun_compiler::Technique;
use simoun_image::ClassIndex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JitMode {
    #[default]
    On,
    /// The first tier only.
    Quick,
    /// Compile and optimise almost at once, synchronously and repeatably.
    Eager,
    Off,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub image_path: PathBuf,
    pub image_arguments: Vec<OsString>,
    /// The words before the image on the command line, as the image may ask for them.
    pub vm_arguments: Vec<OsString>,
    pub jit: JitMode,
    pub stress_gc: bool,
    pub stress_marking: bool,
    pub stress_deopt: bool,
    /// Methods, as `Class>>selector`, that are never compiled or inlined.
    pub interpreted: Vec<String>,
    /// Methods whose IR and machine code are printed when they are compiled.
    pub printed: Vec<String>,
    /// Optimise only this many times, to bisect to a miscompiled method.
    pub optimise_limit: Option<u64>,
    /// What the optimiser must not use, to bisect to a faulty technique.
    pub without: Vec<Technique>,
    /// The image expects Pharo's VM, whose interpreter takes a FullBlockClosure where Cog's takes a BlockClosure.
    pub inlines_full_closures: bool,
}

impl Options {
    /// The class whose instances the bytecodes for `value` and `value:` activate, whatever methods it has.
    #[inline]
    pub(crate) fn inlined_closure_class(&self) -> ClassIndex {
        if self.inlines_full_closures { ClassIndex::FULL_BLOCK_CLOSURE } else { ClassIndex::BLOCK_CLOSURE }
    }
}

impl JitMode {
    /// Whether code is made in the background.
    pub(crate) fn has_thread(self) -> bool {
        matches!(self, JitMode::On | JitMode::Quick)
    }
}
