//! What an image hears of collections.

use crate::support::Scratch;

#[test]
fn a_semaphore_is_signalled_after_each_collection_until_it_is_withdrawn() {
    let scratch = Scratch::new();
    scratch.write(
        "hear.st",
        "!Object methodsFor: 'checks'!
        signalAt: index <primitive: 'primitiveSetGCSemaphore'> ^#failed!
        scavenge <primitive: 131>!
        collect <primitive: 130>! !
        | semaphore specials heard during |
        semaphore := Semaphore new. specials := Smalltalk specialObjectsArray. heard := 0.
        [[semaphore wait. heard := heard + 1] repeat] forkAt: Processor activePriority + 1.
        during := [:work | heard := 0. work value. (Delay forMilliseconds: 1) wait. heard].
        nil collect; signalAt: (specials at: 39 put: (specials at: 39), {semaphore}) size.
        {during value: []. during value: [nil scavenge]. during value: [nil collect].
        (during value: [1 to: 200000 do: [:each | Smalltalk at: #Kept put: (Array new: 100)]]) > 0.
        nil signalAt: nil. during value: [nil signalAt: 0; collect]}",
    );
    scratch.run(&["eval", "-f", "hear.st"]).prints("#(0 1 1 true #failed 0)");
}
