//! Bytecodes and feedback in, machine code and its maps out. It runs nothing and changes no object.
//!
//! `build` reads the heap, so it runs on the VM's thread. Its graph is plain data, and `compile`
//! may run on any.

pub mod maps;
mod program;
pub mod x64;

pub use program::*;

pub struct Graph;
pub fn build(_: &mut dyn Program, _: Request) -> Result<Unit, Refusal> {
    Err(Refusal::TooLarge)
}
pub fn compile(_: Graph, _: bool) -> Result<MachineCode, Refusal> {
    Err(Refusal::TooLarge)
}
pub fn has_fast_path(_: u16) -> bool {
    false
}
