//! What the VM parameters tell an image.

use crate::corpus::copy_of;
use crate::support::simoun;

/// `checks` is a script that answers an Array of Booleans. It finds the parameter `n` as `at value: n`.
#[track_caller]
fn holds(checks: &str) {
    let script = format!(
        "| at before checks | at := [:number | Smalltalk vmParameterAt: number]. checks := [{checks}] value.
        (1 to: checks size) reject: [:index | checks at: index]"
    );
    simoun(&["eval", &script]).prints("#()");
}

#[test]
fn those_that_cog_answers_with_a_number_are_numbers() {
    holds(
        "(1 to: 76) collect: [:number |
            (#(4 5 51 75) includes: number) or: [(at value: number) isNumber and: [(at value: number) >= 0]]]",
    );
}

#[test]
fn the_sizes_add_up_and_follow_what_is_allocated() {
    holds(
        "| used kept | used := [Smalltalk garbageCollect. (at value: 1) - (at value: 54)].
        before := used value. kept := ByteArray new: 20000000.
        {used value - before between: 19900000 and: 20100000. (at value: 54) < (at value: 1).
        (at value: 3) >= ((at value: 1) + (at value: 44)). (at value: 2) <= (at value: 44).
        \"Cuis 7 works out what is in use like this.\"
        (at value: 2) * 2 + (at value: 1) - (at value: 54) - (at value: 44) between: 10000000 and: 30000000.
        (at value: 21) <= (at value: 52). (at value: 31) > 0. (at value: 76) > 0. kept notNil}",
    );
}

#[test]
fn the_counts_follow_what_happens_and_can_be_reset() {
    holds(
        "| kept | Smalltalk garbageCollect. before := at value: 7.
        Smalltalk vmParameterAt: 11 put: 0; vmParameterAt: 34 put: 0.
        kept := (1 to: 50000) collect: [:each | Object new]. ByteArray new: 9000000.
        (Delay forMilliseconds: 20) wait. Smalltalk garbageCollect.
        {(at value: 11) between: 50000 and: 51000. (at value: 34) between: 10200000 and: 11500000.
        (at value: 7) = (before + 1). (at value: 36) >= 19. (at value: 62) > 0.
        ((at value: 18) + (at value: 72) - (at value: 8)) abs <= 1.
        (at value: 68) between: 1 and: (at value: 69). kept notNil}",
    );
}

#[test]
fn an_image_can_lower_the_limit_of_its_heap() {
    holds(
        "| fits | fits := [[(ByteArray new: 50000000) notNil] on: OutOfMemory do: [:error | false]].
        before := at value: 67. Smalltalk vmParameterAt: 67 put: 30000000.
        {(at value: 67) = 30000000. fits value not.
        (Smalltalk vmParameterAt: 67 put: 0) = 30000000. (at value: 67) = before. fits value}",
    );
}

#[test]
#[ignore = "needs cuis3 in $SIMOUN_CORPUS"]
fn an_image_from_before_spur_reports_no_negative_size() {
    let (scratch, image) = copy_of("cuis3");
    let outcome = scratch.run(&["eval", "--image", &image, "Utilities vmStatisticsReportString"]);
    let (sizes, _) = outcome.exits(0).stdout.split_once("GCs").unwrap();
    assert!(sizes.contains("used") && !sizes.contains('-'), "{sizes}");
}
