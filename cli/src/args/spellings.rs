//! Rewrites the options of Cog and of the Pharo VM, which launch scripts pass, as Simoun's own.
//! Those VMs take a long option with one dash or two, and so does this.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use clap::{Arg, Command};

/// Each of these is another name for one of Simoun's options.
const SYNONYMS: &[(&str, &str)] = &[
    ("nodisplay", "headless"),
    ("headfull", "interactive"),
    ("nosound", "no-sound"),
    ("nohandlers", "no-handlers"),
    ("nojit", "jit=off"),
    ("fullscreen", "full-screen"),
    ("fullscreenDirect", "full-screen"),
    ("workingDirectory", "working-directory"),
];

/// These tune or debug a part of the other VM that Simoun does not have.
const IDLE_FLAGS: &str = "aiolog avoidSearchingSegmentsWithPinnedObjects blockonerror blockonwarn closequit
    compositioninput core-graphics debugfailonffiexception exitonwarn failonffiexception iconic lazy
    logscavenge mapdelbs metal nas nodock noevents nofailonffiexception noheartbeat nointl nomixer notimer
    notitle noxdnd opengl quartz reportheadroom rh sendtrace single spy swapbtn timephases trace
    tracestores vtlock vtswitch warnpid worker xasync xshm";

/// The same, with a value. `memory` is among them because Cog lets a Spur heap grow past it.
const IDLE_SETTINGS: &str =
    "align breakmnu breaksel browserWindow capture cmdmod codeSize codesize cogmaxlits
    cogminjumps eden edenSize encoding eventtrace fbdev glxdebug kbdev kbmap ldtoms leakcheck logLevel
    logplugin maxFramesToLog maxpic memory minPermSpaceSize mmap msdev msproto NSDocumentRevisionsDebugMode
    numextsems optmod pathenc playback pollpip procs soundcard stackpages sugarActivityId sugarBundleId
    textenc xicfont";

/// `words` follow the command's name. Those from the image on are left as they are.
pub fn translate(mut command: &Command, words: &[OsString]) -> Result<Vec<OsString>, String> {
    let (mut rest, mut ours, mut is_top) = (words.iter(), Vec::new(), true);
    while let Some(word) = rest.next() {
        match word.as_bytes() {
            [b'-', b'-', name @ ..] | [b'-', name @ ..]
                if name.first().is_some_and(u8::is_ascii_alphabetic) =>
            {
                ours.extend(Typed { word, name, rest: &mut rest }.translate(command)?);
                continue;
            }
            b"--" => ours.extend([word].into_iter().chain(&mut rest).cloned()),
            _ => ours.push(word.clone()),
        }
        if std::mem::take(&mut is_top) {
            let Some(subcommand) = command.find_subcommand(word) else { break };
            command = subcommand;
        }
    }
    ours.extend(rest.cloned());
    Ok(ours)
}

/// An option as it was typed, and the words after it.
struct Typed<'a, 'words> {
    word: &'words OsString,
    /// Without its dashes, but with any `=value`.
    name: &'words [u8],
    rest: &'a mut std::slice::Iter<'words, OsString>,
}

impl Typed<'_, '_> {
    fn translate(mut self, command: &Command) -> Result<Vec<OsString>, String> {
        let text = String::from_utf8_lossy(self.name);
        let name = text.split('=').next().unwrap_or_default();
        let is_in = |names: &str| names.split_whitespace().any(|each| each == name);
        let synonym = SYNONYMS.iter().find(|(theirs, _)| *theirs == name).map(|&(_, ours)| ours);
        let long = synonym.unwrap_or(name);
        if let Some(option) = command.get_arguments().find(|option| option.get_long() == Some(long)) {
            let mut word = OsString::from(format!("--{long}"));
            word.push(std::ffi::OsStr::from_bytes(&self.name[name.len()..]));
            return Ok(self.with_value(word, option, name.len() < self.name.len()));
        }
        Ok(match name {
            _ if synonym.is_some() => vec![format!("--{long}").into()],
            "vm" => drivers(&self.value()?)?,
            _ if name.starts_with("vm-") => drivers(&text)?,
            "maxoldspace" | "maxOldSpaceSize" => match self.value()?.as_str() {
                "0" => Vec::new(),
                size => vec![format!("--max-heap={size}").into()],
            },
            "browserPipes" => self.value().and(self.value()).map(|_| Vec::new())?,
            _ if is_in(IDLE_SETTINGS) => self.value().map(|_| Vec::new())?,
            // The Finder gives an application its serial number.
            _ if is_in(IDLE_FLAGS) || name.starts_with("psn_") => Vec::new(),
            _ => return self.short_or_unknown(command),
        })
    }

    fn short_or_unknown(mut self, command: &Command) -> Result<Vec<OsString>, String> {
        let (letter, has_more) = (char::from(self.word.as_bytes()[1]), self.word.len() > 2);
        match command.get_arguments().find(|option| option.get_short() == Some(letter)) {
            Some(option) if !has_more || option.get_action().takes_values() => {
                Ok(self.with_value(self.word.clone(), option, has_more))
            }
            // The parser names this one whole, and suggests what may have been meant.
            _ if letter == '-' => Ok(vec![self.word.clone()]),
            _ => Err(format!("unexpected argument '{}' found", self.word.display())),
        }
    }

    fn with_value(&mut self, word: OsString, option: &Arg, has_value: bool) -> Vec<OsString> {
        let value = (option.get_action().takes_values() && !has_value).then(|| self.rest.next()).flatten();
        [word].into_iter().chain(value.cloned()).collect()
    }

    fn value(&mut self) -> Result<String, String> {
        let attached = String::from_utf8_lossy(self.name).split_once('=').map(|(_, value)| value.to_owned());
        attached
            .or_else(|| Some(self.rest.next()?.to_string_lossy().into_owned()))
            .ok_or_else(|| format!("a value is required for '{}'", self.word.display()))
    }
}

/// Reads a list such as `display=X11,sound-null`. Simoun has one driver of each kind, or none.
fn drivers(list: &str) -> Result<Vec<OsString>, String> {
    let option = |driver: &str| match driver
        .trim_start_matches('-')
        .trim_start_matches("vm-")
        .split_once(['-', '='])
    {
        Some(("display", "null" | "none")) => Some(Ok("--headless".into())),
        Some(("sound", "null" | "none")) => Some(Ok("--no-sound".into())),
        Some(("display" | "sound", _)) => None,
        _ => Some(Err(format!("'{driver}' is not a driver, such as vm-display-null or vm-sound-null"))),
    };
    list.split(',').filter_map(option).collect()
}
