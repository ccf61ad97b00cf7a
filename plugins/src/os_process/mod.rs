//! UnixOSProcessPlugin and AioPlugin: child processes, and what an image needs to work with them.

pub mod aio;
mod children;
pub mod environment;
pub mod forking;
pub mod inquiries;
mod locks;
mod signals;
mod temporary;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, FromOop, IntoAnswer, Plugin, Proxy, primitive};

pub use self::children::signal_children_on_exit;
use crate::files::{self, descriptors};

const NAME: &str = "UnixOSProcessPlugin";
/// Images compare this with the versions in which primitives appeared.
const VERSION: &str = "4.6.7";

macro_rules! constant {
    ($value:expr) => {
        primitive!(|_: &mut Proxy, _: Oop| Ok($value))
    };
}
use constant;

macro_rules! sender {
    ($signal:ident) => {
        primitive!(|vm: &mut Proxy, _: Oop, process: Oop| Ok(signals::send(vm, process, libc::$signal)))
    };
}

/// The form of a primitive that answers a ByteArray in place of a String.
macro_rules! as_bytes {
    ($function:path $(, $argument:ident)?) => {
        primitive!(|vm: &mut Proxy, receiver: Oop $(, $argument)?| {
            let string = $function(vm, receiver $(, $argument)?)?.into_oop(vm.heap_mut(), receiver);
            let bytes = vm.heap().bytes(string).map(<[u8]>::to_vec);
            Ok(bytes.map(|bytes| vm.heap_mut().new_byte_array(&bytes)))
        })
    };
}

macro_rules! standard_handle {
    ($number:literal) => {
        primitive!(|vm: &mut Proxy, _: Oop| files::standard_handle(vm, $number).ok_or(Failure::Generic))
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: NAME,
    named: &[
        ("primitiveModuleName", constant!(NAME.to_owned())),
        ("primitiveVersionString", constant!(VERSION.to_owned())),
        // Children
        ("primitiveForkExec", primitive!(children::spawn)),
        ("primitiveForkSqueak", primitive!(forking::fork)),
        ("primitiveForkSqueakWithoutSigHandler", primitive!(forking::fork)),
        ("primitiveFixPointersInArrayOfStrings", primitive!(children::fix_pointers)),
        ("primitiveReapChildProcess", primitive!(children::reap)),
        ("primitiveKillOnExit", primitive!(children::kill_on_exit)),
        // Streams
        ("primitiveCreatePipe", primitive!(descriptors::create_pipe)),
        (
            "primitiveCreatePipeWithSessionIdentifier",
            primitive!(|vm: &mut Proxy, receiver: Oop, _: Oop| descriptors::create_pipe(vm, receiver)),
        ),
        ("primitiveGetStdInHandle", standard_handle!(0)),
        ("primitiveGetStdOutHandle", standard_handle!(1)),
        ("primitiveGetStdErrHandle", standard_handle!(2)),
        ("primitiveSQFileFlush", primitive!(descriptors::flush)),
        (
            "primitiveSQFileSetBlocking",
            primitive!(|vm: &mut Proxy, _: Oop, handle: Oop| descriptors::set_blocking(vm, handle, true)),
        ),
        (
            "primitiveSQFileSetNonBlocking",
            primitive!(|vm: &mut Proxy, _: Oop, handle: Oop| descriptors::set_blocking(vm, handle, false)),
        ),
        ("primitiveSQFileSetUnbuffered", primitive!(descriptors::set_unbuffered)),
        ("primitiveTestEndOfFileFlag", primitive!(descriptors::has_read_the_end)),
        ("primitiveIsAtEndOfFile", primitive!(descriptors::has_read_the_end)),
        ("primitiveUnixFileNumber", primitive!(descriptors::number)),
        ("primitiveUnixFileClose", primitive!(descriptors::close_number)),
        ("primitiveDup", primitive!(descriptors::duplicate)),
        ("primitiveDupTo", primitive!(descriptors::duplicate_to)),
        ("primitiveLockFileRegion", primitive!(locks::lock)),
        ("primitiveUnlockFileRegion", primitive!(locks::unlock)),
        ("primitiveTestLockableFileRegion", primitive!(locks::test)),
        // The environment
        ("primitiveArgumentAt", primitive!(environment::argument_at)),
        ("primitiveArgumentAtAsBytes", as_bytes!(environment::argument_at, index)),
        ("primitiveEnvironmentAt", primitive!(environment::entry_at)),
        ("primitiveEnvironmentAtAsBytes", as_bytes!(environment::entry_at, index)),
        ("primitiveEnvironmentAtSymbol", primitive!(environment::variable)),
        ("primitiveEnvironmentAtSymbolAsBytes", as_bytes!(environment::variable, name)),
        ("primitivePutEnv", primitive!(environment::put)),
        ("primitiveUnsetEnv", primitive!(environment::unset)),
        ("primitiveChdir", primitive!(environment::change_directory)),
        ("primitiveGetCurrentWorkingDirectory", primitive!(files::working_directory)),
        ("primitiveGetCurrentWorkingDirectoryAsBytes", as_bytes!(files::working_directory)),
        // This process
        ("primitiveGetPid", constant!(std::process::id())),
        ("primitiveGetPPid", constant!(std::os::unix::process::parent_id())),
        ("primitiveGetUid", constant!(rustix::process::getuid().as_raw())),
        ("primitiveGetEUid", constant!(rustix::process::geteuid().as_raw())),
        ("primitiveGetGid", constant!(rustix::process::getgid().as_raw())),
        ("primitiveGetEGid", constant!(rustix::process::getegid().as_raw())),
        ("primitiveGetPGrp", primitive!(|vm: &mut Proxy, it: Oop| inquiries::group_of(vm, it, 0))),
        ("primitiveGetPGid", primitive!(inquiries::group_of)),
        ("primitiveSetPGrp", primitive!(|vm: &mut Proxy, it: Oop| children::set_group(vm, it, 0, 0))),
        ("primitiveSetPGid", primitive!(children::set_group)),
        ("primitiveSetSid", primitive!(children::start_session)),
        ("primitiveNice", primitive!(children::nice)),
        ("primitiveGetSession", primitive!(inquiries::session)),
        ("primitiveGetThreadID", primitive!(inquiries::thread)),
        // The system
        ("primitiveSizeOfInt", constant!(size_of::<std::ffi::c_int>())),
        ("primitiveSizeOfPointer", constant!(size_of::<usize>())),
        ("primitiveErrorMessageAt", primitive!(inquiries::error_message)),
        ("primitiveFileProtectionMask", primitive!(inquiries::protection)),
        ("primitiveFileStat", primitive!(inquiries::owners_and_protection)),
        ("primitiveRealpath", primitive!(inquiries::real_path)),
        ("primitiveRealpathAsBytes", as_bytes!(inquiries::real_path, path)),
        ("primitiveSpaceForByteSizeInDirectoryPath", primitive!(inquiries::has_space)),
        ("primitiveMkdtemp", primitive!(temporary::folder)),
        ("primitiveMkstemp", primitive!(temporary::file)),
        ("primitiveMktemp", primitive!(temporary::name)),
        ("primitiveSysconf", primitive!(inquiries::system_setting)),
        ("primitiveConfstr", primitive!(inquiries::text_setting)),
        ("primitivePathconf", primitive!(inquiries::path_setting)),
        ("primitiveFpathconf", primitive!(inquiries::file_setting)),
        // Signals
        ("primitiveForwardSignalToSemaphore", primitive!(signals::forward)),
        ("primitivePrintAllStacksOnSignal", primitive!(signals::print_stacks_on)),
        ("primitiveSemaIndexFor", primitive!(signals::semaphore_for)),
        (
            "primitiveCanReceiveSignals",
            primitive!(|vm: &mut Proxy, _: Oop, process: Oop| Ok(signals::send(vm, process, 0) == 0)),
        ),
        ("primitiveSendSigabrtTo", sender!(SIGABRT)),
        ("primitiveSendSigalrmTo", sender!(SIGALRM)),
        ("primitiveSendSigchldTo", sender!(SIGCHLD)),
        ("primitiveSendSigcontTo", sender!(SIGCONT)),
        ("primitiveSendSighupTo", sender!(SIGHUP)),
        ("primitiveSendSigintTo", sender!(SIGINT)),
        ("primitiveSendSigkillTo", sender!(SIGKILL)),
        ("primitiveSendSigpipeTo", sender!(SIGPIPE)),
        ("primitiveSendSigquitTo", sender!(SIGQUIT)),
        ("primitiveSendSigstopTo", sender!(SIGSTOP)),
        ("primitiveSendSigtermTo", sender!(SIGTERM)),
        ("primitiveSendSigusr1To", sender!(SIGUSR1)),
        ("primitiveSendSigusr2To", sender!(SIGUSR2)),
        ("primitiveSigChldNumber", constant!(libc::SIGCHLD)),
        ("primitiveSigHupNumber", constant!(libc::SIGHUP)),
        ("primitiveSigIntNumber", constant!(libc::SIGINT)),
        ("primitiveSigKillNumber", constant!(libc::SIGKILL)),
        ("primitiveSigPipeNumber", constant!(libc::SIGPIPE)),
        ("primitiveSigQuitNumber", constant!(libc::SIGQUIT)),
        ("primitiveSigTermNumber", constant!(libc::SIGTERM)),
        ("primitiveSigUsr1Number", constant!(libc::SIGUSR1)),
        ("primitiveSigUsr2Number", constant!(libc::SIGUSR2)),
    ],
    numbered: &[],
};

/// A String or a ByteArray, up to the zero that images often end one with.
pub struct CName(PathBuf);

impl CName {
    fn of(bytes: &[u8]) -> CName {
        CName(OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into())
    }
}

impl FromOop for CName {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<CName> {
        heap.bytes(oop).map(CName::of)
    }
}

/// Some primitives answer the system's error number in place of failing.
fn or_error_number(outcome: std::io::Result<Oop>) -> Answer {
    outcome.or_else(|error| Ok(Oop::small(error.raw_os_error().ok_or(Failure::BadArgument)?.into())))
}
