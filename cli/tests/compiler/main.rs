//! The code that the compiler emits, and whether each of its mechanisms is in use.
//! `../generated` tests that the code is right.

mod cycles;
mod guards;
mod listing;
mod mechanisms;
mod optimiser;
mod patterns;
mod proofs;
mod scaling;
#[path = "../support/mod.rs"]
mod support;

/// A script that defines the class `Sample` with these methods, and then runs `statements`.
fn script(methods: &[&str], statements: &str) -> String {
    let class = "Object subclass: #Sample instanceVariableNames: 'field' classVariableNames: 'Shared' \
                 poolDictionaries: '' category: 'Tests'!";
    let methods: String =
        methods.iter().map(|method| format!("!Sample methodsFor: 'testing'!\n{method}! !\n")).collect();
    format!("{class}\n{methods}{statements}")
}
