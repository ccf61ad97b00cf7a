mod words;
pub use words::Arguments;
