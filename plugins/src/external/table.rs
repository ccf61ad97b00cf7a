//! The `InterpreterProxy`: its functions under their C names, in the order that plugins are built for.

use std::ffi::c_void;
use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::LazyLock;

use simoun_image::layout::Special;
use simoun_image::{Format, Header, Oop};
use simoun_vm::plugin::Failure::{self, BadIndex, Generic};
use simoun_vm::plugin::{Answer, C_INTERFACE_VERSION, clock};

use super::call;
use super::exports::signal_semaphore;
use super::functions::{HEADER, text};
use super::values::{FromC, IntoC, Raw};
use crate::objects::require;

/// Positions among the special objects.
const ALIEN: usize = 52;
const UNSAFE_ALIEN: usize = 54;

/// A row is a name alone, for a function that fails the primitive; a name for a function below; or a
/// typed function of the `Call`. One that answers an error fails the primitive, and gives C a zero.
macro_rules! table {
    ($call:ident; $($name:ident $(= $function:ident)? $(($($parameters:tt)*) $(-> $answer:ty)? $body:block)?;)*) => {
        [$((stringify!($name), table!(@ $call $name $(= $function)? $(($($parameters)*) $(-> $answer)? $body)?))),*]
    };
    (@ $call:ident $name:ident) => {
        table!(@ $call $name () { fail_saying(concat!(stringify!($name), " is not supported").as_bytes())? })
    };
    (@ $call:ident $name:ident = $function:ident) => { $function as *const () as usize };
    (@ $call:ident $name:ident ($($parameters:tt)*) $body:block) => {
        table!(@ $call $name ($($parameters)*) -> () $body)
    };
    (@ $call:ident $name:ident ($($parameter:ident: $type:ty),*) -> $answer:ty $body:block) => {{
        #[allow(unused_variables, clippy::needless_question_mark, clippy::let_unit_value)]
        extern "C" fn function($($parameter: <$type as FromC>::C),*) -> <$answer as IntoC>::C {
            call::with(|$call| {
                $(let $parameter = <$type>::from_c($parameter, $call);)*
                let answer: $answer = $body;
                Ok(answer.into_c())
            })
        }
        function as *const () as usize
    }};
}

fn functions() -> [(&'static str, usize); 180] {
    table! {
        call;
        minorVersion = minor_version;
        majorVersion = major_version;
        pop(count: usize) { call.pop(count)? };
        popthenPush(count: usize, oop: Oop) { call.pop(count).map(|()| call.stack.push(oop))? };
        push(oop: Oop) { call.stack.push(oop) };
        pushBool(flag: bool) { call.stack.push(call.heap().boolean(flag)) };
        pushFloat(value: f64) { call.stack.push(call.vm.heap_mut().float(value)) };
        pushInteger(value: i64) { call.stack.push(call.vm.heap_mut().integer(value)) };
        stackFloatValue(depth: usize) -> f64 { call.value(call.at_depth(depth)?)? };
        stackIntegerValue(depth: usize) -> i64 { small(call.at_depth(depth)?)? };
        stackObjectValue(depth: usize) -> Oop {
            Some(call.at_depth(depth)?).filter(|oop| !oop.is_immediate()).ok_or(Generic)?
        };
        stackValue(depth: usize) -> Oop { call.at_depth(depth)? };
        argumentCountOf(method: Oop) -> usize {
            call.heap().method(method).ok_or(Generic)?.header.argument_count()
        };
        arrayValueOf(oop: Oop) -> usize { call.address_of_bits(oop)? };
        byteSizeOf(oop: Oop) -> usize { call.length(oop) * call.element_size(oop) };
        fetchArrayofObject(index: usize, oop: Oop) -> usize { call.address_of_bits(call.fetch(oop, index))? };
        fetchClassOf(oop: Oop) -> Oop { call.heap().class_of(oop) };
        fetchFloatofObject(index: usize, oop: Oop) -> f64 { call.value(call.fetch(oop, index))? };
        fetchIntegerofObject(index: usize, oop: Oop) -> i64 { small(call.fetch(oop, index))? };
        fetchPointerofObject(index: usize, oop: Oop) -> Oop { call.fetch(oop, index) };
        error(message: usize) { fail_saying(text(message)?)? };
        firstFixedField(oop: Oop) -> usize { call.address(oop, 0)? };
        firstIndexableField(oop: Oop) -> usize { call.address(oop, call.named_count(oop))? };
        literalofMethod(index: usize, method: Oop) -> Oop { call.fetch(method, index.saturating_add(1)) };
        literalCountOf(method: Oop) -> usize { call.heap().method(method).ok_or(Generic)?.literals.len() };
        methodArgumentCount() -> usize { call.argument_count };
        methodPrimitiveIndex() -> usize { simoun_image::primitive::NAMED.into() };
        primitiveIndexOf(method: Oop) -> usize { call.heap().method(method).ok_or(Generic)?.primitive().into() };
        sizeOfSTArrayFromCPrimitive(bits: usize) -> usize {
            call.length(Oop::from_c(bits.wrapping_sub(HEADER) as u64, call))
        };
        slotSizeOf(oop: Oop) -> usize { call.length(oop) };
        stObjectat(oop: Oop, index: usize) -> Oop { call.element(oop, index)? };
        stObjectatput(oop: Oop, index: usize, value: Oop) -> Oop { call.set_element(oop, index, value)? };
        stSizeOf(oop: Oop) -> usize { call.length(oop).saturating_sub(call.named_count(oop)) };
        storeIntegerofObjectwithValue(index: usize, oop: Oop, value: i64) -> Oop {
            let value = call.heap_mut().integer(value);
            call.store(oop, index, value)?
        };
        storePointerofObjectwithValue(index: usize, oop: Oop, value: Oop) -> Oop {
            call.store(oop, index, value)?
        };
        isKindOf(oop: Oop, name: usize) -> bool {
            text(name).map(|name| call.is_kind_of(call.heap().class_of(oop), |it| call.is_named(it, name)))?
        };
        isMemberOf(oop: Oop, name: usize) -> bool { call.is_named(call.heap().class_of(oop), text(name)?) };
        isBytes(oop: Oop) -> bool { call.is(oop, &[Format::BYTES, Format::METHOD]) };
        isFloatObject(oop: Oop) -> bool { call.heap().float_value(oop).is_some() };
        isIndexable(oop: Oop) -> bool { call.has_format(oop, Format::is_indexable) };
        isIntegerObject(oop: Raw) -> bool { oop.immediate().is_some_and(Oop::is_small) };
        isIntegerValue(value: i64) -> bool { call.heap_mut().integer(value).is_small() };
        isPointers(oop: Oop) -> bool { call.has_format(oop, Format::is_pointers) };
        isWeak(oop: Oop) -> bool { call.is(oop, &[Format::WEAK, Format::EPHEMERON]) };
        isWords(oop: Oop) -> bool { call.is(oop, &[Format::WORDS]) };
        isWordsOrBytes(oop: Oop) -> bool { call.has_format(oop, Format::is_bits) };
        booleanValueOf(oop: Oop) -> bool { call.value(oop)? };
        checkedIntegerValueOf(oop: Oop) -> i64 { small(oop)? };
        floatObjectOf(value: f64) -> Oop { call.heap_mut().float(value) };
        floatValueOf(oop: Oop) -> f64 { call.value(oop)? };
        integerObjectOf(value: i64) -> Oop { call.heap_mut().integer(value) };
        integerValueOf(oop: Raw) -> i64 { oop.0 as i64 >> Oop::TAG_BITS };
        positive32BitIntegerFor(value: u32) -> Oop { call.heap_mut().integer(value) };
        positive32BitValueOf(oop: Oop) -> u64 { call.value::<u32>(oop)?.into() };
        characterTable() -> Oop { call.class(Special::CharacterTable) };
        displayObject() -> Oop { call.class(Special::Display) };
        falseObject() -> Oop { call.heap().boolean(false) };
        nilObject() -> Oop { call.heap().nil() };
        trueObject() -> Oop { call.heap().boolean(true) };
        classArray() -> Oop { call.class(Special::ClassArray) };
        classBitmap() -> Oop { call.class(Special::ClassBitmap) };
        classByteArray() -> Oop { call.class(Special::ClassByteArray) };
        classCharacter() -> Oop { call.class(Special::ClassCharacter) };
        classFloat() -> Oop { call.class(Special::ClassFloat) };
        classLargePositiveInteger() -> Oop { call.class(Special::ClassLargePositiveInteger) };
        classPoint() -> Oop { call.class(Special::ClassPoint) };
        classSemaphore() -> Oop { call.class(Special::ClassSemaphore) };
        classSmallInteger() -> Oop { call.class(Special::ClassSmallInteger) };
        classString() -> Oop { call.class(Special::ClassByteString) };
        cloneObject(oop: Oop) -> Oop {
            require(!call.heap().is_context(oop), Failure::Inappropriate)?;
            let copy = call.heap_mut().shallow_copy(oop);
            call.made(copy)
        };
        instantiateClassindexableSize(class: Oop, size: usize) -> Oop { call.instantiate(class, size)? };
        makePointwithxValueyValue(x: i64, y: i64) -> Oop {
            let [x, y] = [x, y].map(|it| call.heap_mut().integer(it));
            call.heap_mut().new_point(x, y)
        };
        popRemappableOop() -> Oop { call.remappable.pop().ok_or(Generic)? };
        pushRemappableOop(oop: Oop) { call.remappable.push(oop) };
        becomewith;
        byteSwapped(word: u64) -> u64 { word.swap_bytes() };
        failed() -> bool { call.failure != 0 };
        fullDisplayUpdate;
        fullGC() { call.heap_mut().request_full_collection() };
        incrementalGC() { call.heap().trip() };
        primitiveFail() { Err(Generic)? };
        showDisplayBitsLeftTopRightBottom;
        signalSemaphoreWithIndex = signal_semaphore;
        success(flag: bool) { require(flag, Generic)? };
        superclassOf(class: Oop) -> Oop { call.heap().ancestry(class).nth(1).unwrap_or(call.heap().nil()) };
        statNumGCs;
        stringForCString(string: usize) -> Oop { call.heap_mut().new_string(text(string)?) };
        loadBitBltFrom(bit_blt: Oop) -> bool { call.load_bit_blt(bit_blt) };
        copyBits() { call.copy_bits(None)? };
        copyBitsFromtoat(left: i32, right: i32, y: i32) { call.copy_bits(Some([left, right, y]))? };
        classLargeNegativeInteger() -> Oop { call.class(Special::ClassLargeNegativeInteger) };
        signed32BitIntegerFor(value: i32) -> Oop { call.heap_mut().integer(value) };
        signed32BitValueOf(oop: Oop) -> i64 { call.value::<i32>(oop)?.into() };
        includesBehaviorThatOf(class: Oop, ancestor: Oop) -> bool {
            call.is_kind_of(class, |it| it == ancestor)
        };
        primitiveMethod() -> Oop { call.method };
        classExternalAddress() -> Oop { call.class(Special::ClassExternalAddress) };
        classExternalData() -> Oop { call.class(Special::ClassExternalData) };
        classExternalFunction() -> Oop { call.class(Special::ClassExternalFunction) };
        classExternalLibrary() -> Oop { call.class(Special::ClassExternalLibrary) };
        classExternalStructure() -> Oop { call.class(Special::ClassExternalStructure) };
        ioLoadModuleOfLength;
        ioLoadSymbolOfLengthFromModule;
        isInMemory;
        ioLoadFunctionFrom(name: usize, module: usize) -> usize { call.function(text(name)?, text(module)?) };
        ioMicroMSecs() -> i64 { clock::milliseconds_since(call.vm.clock_origin()) };
        positive64BitIntegerFor(value: u64) -> Oop { call.heap_mut().integer(value) };
        positive64BitValueOf(oop: Oop) -> u64 { call.value(oop)? };
        signed64BitIntegerFor(value: i64) -> Oop { call.heap_mut().integer(value) };
        signed64BitValueOf(oop: Oop) -> i64 { call.value(oop)? };
        isArray(oop: Oop) -> bool { call.heap().array(oop).is_some() };
        forceInterruptCheck() { call.heap().trip() };
        fetchLong32ofObject(index: usize, oop: Oop) -> i64 {
            (*call.heap().bits::<i32>(oop).and_then(|words| words.get(index)).ok_or(BadIndex)?).into()
        };
        getThisSessionID() -> u64 { crate::os_process::inquiries::session_number(call.vm).into() };
        ioFilenamefromStringofLengthresolveAliases = copy_file_name;
        vmEndianness() -> bool { cfg!(target_endian = "big") };
        callbackEnter;
        primitiveFailForwithSecondary(code: isize) { call.failure = code };
        addGCRoot(variable: usize) -> bool { call.add_root(variable) };
        removeGCRoot(variable: usize) -> bool { call.remove_root(variable) };
        primitiveFailFor(code: isize) { call.failure = code };
        setInterruptCheckChain;
        classAlien() -> Oop { call.special(ALIEN) };
        classUnsafeAlien() -> Oop { call.special(UNSAFE_ALIEN) };
        storeLong32ofObjectwithValue(index: usize, oop: Oop, value: u32) {
            *call.heap_mut().bits_mut(oop).and_then(|words| words.get_mut(index)).ok_or(BadIndex)? = value
        };
        reestablishContextPriorToCallback;
        getStackPointer;
        isOopImmutable(oop: Oop) -> bool { oop.is_immediate() || call.heap().is_read_only(oop) };
        isOopMutable(oop: Oop) -> bool { !oop.is_immediate() && !call.heap().is_read_only(oop) };
        methodReturnBool(flag: bool) { call.answer(call.heap().boolean(flag)) };
        methodReturnFloat(value: f64) { call.answer_new(|heap| heap.float(value)) };
        methodReturnInteger(value: i64) { call.answer_new(|heap| heap.integer(value)) };
        methodReturnString(string: usize) {
            text(string).map(|text| call.answer_new(|heap| heap.new_string(text)))?
        };
        methodReturnValue(oop: Oop) { call.answer(oop) };
        topRemappableOop() -> Oop { *call.remappable.last().ok_or(Generic)? };
        disownVM() {};
        ownVM() {};
        addHighPriorityTickee;
        addSynchronousTickee;
        utcMicroseconds() -> u64 { utc_microseconds() };
        tenuringIncrementalGC;
        isYoung(oop: Oop) -> bool { !oop.is_immediate() && call.heap().is_young(oop) };
        isKindOfClass(oop: Oop, class: Oop) -> bool {
            call.is_kind_of(call.heap().class_of(oop), |it| it == class)
        };
        primitiveErrorTable() -> Oop { call.class(Special::PrimitiveErrorTable) };
        primitiveFailureCode() -> isize { call.failure };
        instanceSizeOf(class: Oop) -> usize { call.heap().class_format(class).ok_or(Generic)?.named };
        sendInvokeCallbackContext;
        returnAsThroughCallbackContext;
        signedMachineIntegerValueOf(oop: Oop) -> i64 { call.value(oop)? };
        stackSignedMachineIntegerValue(depth: usize) -> i64 { call.value(call.at_depth(depth)?)? };
        positiveMachineIntegerValueOf(oop: Oop) -> u64 { call.value(oop)? };
        stackPositiveMachineIntegerValue(depth: usize) -> u64 { call.value(call.at_depth(depth)?)? };
        getInterruptPending;
        cStringOrNullFor(string: Oop) -> usize {
            if string == call.heap().nil() { 0 } else { call.c_string(string)? }
        };
        startOfAlienData;
        sizeOfAlienData;
        signalNoResume;
        isImmediate(oop: Raw) -> bool { oop.immediate().is_some() };
        characterObjectOf(code: u32) -> Oop { call.heap().character(code.into()).ok_or(Generic)? };
        characterValueOf(oop: Oop) -> u64 { call.heap().character_code(oop).ok_or(Generic)?.into() };
        isCharacterObject(oop: Oop) -> bool { call.heap().character_code(oop).is_some() };
        isCharacterValue(code: u32) -> bool { call.heap().character(code.into()).is_some() };
        isPinned(oop: Oop) -> bool { call.heap().has_flag(oop, Header::PINNED) };
        pinObject(oop: Oop) -> Oop { call.set_pinned(oop, true)? };
        unpinObject(oop: Oop) -> Oop { call.set_pinned(oop, false)? };
        primitiveFailForOSError(code: i64) { call.failure = call.vm.os_error(code) as isize };
        methodReturnReceiver() { call.stack.truncate(1) };
        primitiveFailForFFIExceptionat() { Err(Generic)? };
        isBooleanObject(oop: Oop) -> bool { call.heap().boolean_value(oop).is_some() };
        isPositiveMachineIntegerObject(oop: Oop) -> bool { call.value::<u64>(oop).is_ok() };
        classDoubleByteArray() -> Oop { call.global_class("DoubleByteArray") };
        classWordArray() -> Oop { call.global_class("WordArray") };
        classDoubleWordArray() -> Oop { call.global_class("DoubleWordArray") };
        classFloat32Array() -> Oop { call.global_class("Float32Array") };
        classFloat64Array() -> Oop { call.global_class("Float64Array") };
        isShorts(oop: Oop) -> bool { call.is(oop, &[Format::SHORTS]) };
        isLong64s(oop: Oop) -> bool { call.is(oop, &[Format::DOUBLE_WORDS]) };
        identityHashOf(oop: Oop) -> u64 { call.heap_mut().identity_hash(oop).ok_or(Generic)?.into() };
        isWordsOrShorts(oop: Oop) -> bool { call.is(oop, &[Format::WORDS, Format::SHORTS]) };
        bytesPerElement(oop: Oop) -> usize { call.element_size(oop) };
        fileTimesInUTC() -> bool { false };
    }
}

pub fn address() -> *const c_void {
    static TABLE: LazyLock<Vec<usize>> = LazyLock::new(|| functions().map(|(_, address)| address).into());
    TABLE.as_ptr().cast()
}

/// Zero unless it is one of those that the table has too.
pub fn bit_blt_function(wanted: &[u8]) -> usize {
    let is_it =
        |name: &str| name.as_bytes() == wanted && (name == "loadBitBltFrom" || name.starts_with("copyBits"));
    functions().into_iter().find(|(name, _)| is_it(name)).map_or(0, |(_, address)| address)
}

/// Since 1901.
fn utc_microseconds() -> u64 {
    let unix = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    unix.as_micros() as u64 + clock::SECONDS_FROM_1901_TO_1970 as u64 * 1_000_000
}

fn small(oop: Oop) -> Answer<i64> {
    oop.as_small().ok_or(Generic)
}

fn fail_saying(message: &[u8]) -> Answer<()> {
    log::warn!("a plugin's primitive failed: {}", String::from_utf8_lossy(message));
    Err(Failure::Unsupported)
}

extern "C" fn major_version() -> isize {
    C_INTERFACE_VERSION.0.into()
}

extern "C" fn minor_version() -> isize {
    C_INTERFACE_VERSION.1.into()
}

/// A name goes to the system as the image spells it.
extern "C" fn copy_file_name(buffer: usize, name: usize, length: usize) -> isize {
    let buffer = with_exposed_provenance_mut::<u8>(buffer);
    // SAFETY: the interface has the plugin pass a name of that length, and room for it and a zero.
    unsafe {
        ptr::copy(with_exposed_provenance(name), buffer, length);
        buffer.add(length).write(0);
    }
    0
}
