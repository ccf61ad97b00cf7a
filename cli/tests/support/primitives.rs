//! Scripts that call the primitives of plugins directly, in the built-in image.

use std::process::Command;

use super::{Scratch, built_in_image};

impl Scratch {
    /// In the script, `nil socketError: handle` calls `primitiveSocketError` of `modules`, with `with:`
    /// before each further argument, and answers `#failed` if that fails.
    pub fn script(&self, options: &[&str], modules: &str, script: &str) -> Command {
        let mut source = include_str!("../host/prelude.st").to_owned();
        let plugins = simoun_plugins::all()
            .into_iter()
            .filter(|plugin| modules.split(' ').any(|name| name == plugin.name));
        for (module, name) in
            plugins.flat_map(|plugin| plugin.named.iter().map(move |(name, _)| (plugin.name, name)))
        {
            let stem = name.trim_start_matches("primitive");
            let selector = stem[..1].to_lowercase() + &stem[1..];
            for arity in 0..=7 {
                let rest: String = (1..arity).map(|index| format!(" with: a{index}")).collect();
                let first = if arity == 0 { "" } else { ": a0" };
                source += &format!(
                    "!Object methodsFor: 'primitives'!\n\
                    {selector}{first}{rest} <primitive: '{name}' module: '{module}'> ^#failed! !\n"
                );
            }
        }
        let image = self.write("test.image", built_in_image());
        let mut command = self.simoun();
        command.args(options).arg(image).arg("-s").arg(self.write("script.st", source + script));
        command
    }
}
