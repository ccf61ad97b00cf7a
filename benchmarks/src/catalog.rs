//! The list of workloads. The folder of a workload's file is its group.

use anyhow::{Context, Result, ensure};

/// A subclass of `Benchmark` and the source that defines it. A whole command has no class, and its source
/// is an expression, which answers nil if the image lacks what it needs.
#[derive(Debug)]
pub struct Workload {
    pub name: &'static str,
    pub class: &'static str,
    /// Below `workloads/`.
    pub path: &'static str,
    /// In chunk format, without the harness.
    pub source: &'static str,
    /// Takes seconds or gigabytes, so it runs only when asked for by its own name.
    pub slow: bool,
    /// Methods that Simoun is told to keep interpreted, as `Class>>selector`.
    pub interpreted: &'static [&'static str],
}

/// The group of the whole commands.
pub const COMMANDS: &str = "commands";

macro_rules! workload {
    ($name:literal, $path:literal, $class:literal) => {
        Workload {
            name: $name,
            class: $class,
            path: $path,
            source: include_str!(concat!("../workloads/", $path)),
            slow: false,
            interpreted: &[],
        }
    };
}

/// In the order of the report, each group's members together.
#[rustfmt::skip]
pub const WORKLOADS: &[Workload] = &[
    workload!("start", "commands/start.st", ""),
    workload!("evaluate", "commands/evaluate.st", ""),
    workload!("define-classes", "commands/define-classes.st", ""),
    workload!("recompile", "commands/recompile.st", ""),
    workload!("find-senders", "commands/find-senders.st", ""),
    workload!("read-sources", "commands/read-sources.st", ""),
    workload!("save", "commands/save.st", ""),

    workload!("arithmetic-loop", "exupery/arithmetic-loop.st", "ArithmeticLoopBenchmark"),
    workload!("bytecodes", "exupery/bytecodes.st", "BytecodesBenchmark"),
    workload!("sends", "exupery/sends.st", "SendsBenchmark"),
    workload!("do-loop", "exupery/do-loop.st", "DoLoopBenchmark"),
    workload!("point-creation", "exupery/point-creation.st", "PointCreationBenchmark"),
    workload!("explorers", "exupery/explorers.st", "ExplorersBenchmark"),
    workload!("compiler", "exupery/compiler.st", "CompilerBenchmark"),

    workload!("shapes", "kernels/shapes.st", "ShapesBenchmark"),
    workload!("collections", "kernels/collections.st", "CollectionsBenchmark"),
    workload!("orbits", "kernels/orbits.st", "OrbitsBenchmark"),
    workload!("matrices", "kernels/matrices.st", "MatricesBenchmark"),
    workload!("binary-trees", "kernels/binary-trees.st", "BinaryTreesBenchmark"),
    workload!("queens", "kernels/queens.st", "QueensBenchmark"),
    workload!("word-count", "kernels/word-count.st", "WordCountBenchmark"),
    workload!("merge-sort", "kernels/merge-sort.st", "MergeSortBenchmark"),
    workload!("search-tree", "kernels/search-tree.st", "SearchTreeBenchmark"),
    workload!("shortest-paths", "kernels/shortest-paths.st", "ShortestPathsBenchmark"),
    workload!("life", "kernels/life.st", "LifeBenchmark"),
    workload!("spelling", "kernels/spelling.st", "SpellingBenchmark"),
    workload!("hashing", "kernels/hashing.st", "HashingBenchmark"),
    workload!("visitors", "kernels/visitors.st", "VisitorsBenchmark"),
    workload!("state-machine", "kernels/state-machine.st", "StateMachineBenchmark"),
    workload!("combinators", "kernels/combinators.st", "CombinatorsBenchmark"),
    workload!("dancing-links", "kernels/dancing-links.st", "DancingLinksBenchmark"),
    workload!("fractions", "kernels/fractions.st", "FractionsBenchmark"),

    workload!("scheduler", "classics/scheduler.st", "SchedulerBenchmark"),
    workload!("constraints", "classics/constraints.st", "ConstraintsBenchmark"),
    workload!("parser", "classics/parser.st", "ParserBenchmark"),
    workload!("n-body", "classics/n-body.st", "NBodyBenchmark"),
    workload!("collisions", "classics/collisions.st", "CollisionsBenchmark"),
    workload!("flow-graph", "classics/flow-graph.st", "FlowGraphBenchmark"),
    workload!("sieve", "classics/sieve.st", "SieveBenchmark"),
    workload!("puzzles", "classics/puzzles.st", "PuzzlesBenchmark"),

    workload!("language", "programs/language.st", "LanguageBenchmark"),
    workload!("algebra", "programs/algebra.st", "AlgebraBenchmark"),
    workload!("harbour", "programs/harbour.st", "HarbourBenchmark"),
    workload!("json", "programs/json.st", "JsonBenchmark"),
    workload!("large-numbers", "programs/large-numbers.st", "LargeNumbersBenchmark"),
    workload!("live-heap", "programs/live-heap.st", "LiveHeapBenchmark"),
    workload!("recompiling", "programs/recompiling.st", "RecompilingBenchmark"),
    workload!("decompiling", "programs/decompiling.st", "DecompilingBenchmark"),
    workload!("browsing", "programs/browsing.st", "BrowsingBenchmark"),
    workload!("highlighting", "programs/highlighting.st", "HighlightingBenchmark"),
    workload!("text-layout", "programs/text-layout.st", "TextLayoutBenchmark"),
    workload!("serialising", "programs/serialising.st", "SerialisingBenchmark"),
    workload!("differences", "programs/differences.st", "DifferencesBenchmark"),
    workload!("calendar", "programs/calendar.st", "CalendarBenchmark"),
    workload!("windows", "programs/windows.st", "WindowsBenchmark"),
    workload!("simulation", "programs/simulation.st", "SimulationBenchmark"),
    workload!("code-files", "programs/code-files.st", "CodeFilesBenchmark"),
    workload!("normalising", "programs/normalising.st", "NormalisingBenchmark"),

    workload!("vector-strokes", "drawing/vectors.st", "VectorStrokesBenchmark"),
    workload!("vector-fills", "drawing/vectors.st", "VectorFillsBenchmark"),
    workload!("vector-text", "drawing/vectors.st", "VectorTextBenchmark"),

    workload!("sends-1", "mechanisms/polymorphism.st", "OneClassBenchmark"),
    workload!("sends-2", "mechanisms/polymorphism.st", "TwoClassesBenchmark"),
    workload!("sends-6", "mechanisms/polymorphism.st", "SixClassesBenchmark"),
    workload!("sends-40", "mechanisms/polymorphism.st", "FortyClassesBenchmark"),
    workload!("compiled-to-interpreted", "mechanisms/crossing.st", "CrossingBenchmark")
        .interpreting(&["CrossingBenchmark>>callee:with:"]),
    workload!("interpreted-to-compiled", "mechanisms/crossing.st", "CrossingBenchmark")
        .interpreting(&["CrossingBenchmark>>caller:"]),
    workload!("generators", "mechanisms/generators.st", "GeneratorsBenchmark"),
    workload!("exceptions", "mechanisms/exceptions.st", "ExceptionsBenchmark"),
    workload!("process-switches", "mechanisms/process-switches.st", "ProcessSwitchesBenchmark"),
    workload!("become", "mechanisms/become.st", "BecomeBenchmark"),
    workload!("many-classes", "mechanisms/dynamic.st", "ManyClassesBenchmark"),
    workload!("do-its", "mechanisms/dynamic.st", "DoItsBenchmark"),
    workload!("become-nil", "mechanisms/dynamic.st", "BecomeNilBenchmark"),
    workload!("senders", "mechanisms/dynamic.st", "SendersBenchmark"),
    workload!("process-ring", "mechanisms/dynamic.st", "ProcessRingBenchmark"),

    workload!("bitblt-fill", "primitives/bitblt.st", "BitBltFillBenchmark"),
    workload!("bitblt-copy", "primitives/bitblt.st", "BitBltCopyBenchmark"),
    workload!("bitblt-blend", "primitives/bitblt.st", "BitBltBlendBenchmark"),
    workload!("bitblt-text", "primitives/bitblt.st", "BitBltTextBenchmark"),
    workload!("large-multiply", "primitives/large-integers.st", "LargeMultiplyBenchmark"),
    workload!("large-divide", "primitives/large-integers.st", "LargeDivideBenchmark"),
    workload!("large-print", "primitives/large-integers.st", "LargePrintBenchmark"),
    workload!("string-search", "primitives/strings.st", "StringSearchBenchmark"),
    workload!("string-compare", "primitives/strings.st", "StringCompareBenchmark"),
    workload!("string-hash", "primitives/strings.st", "StringHashBenchmark"),
    workload!("full-collection", "primitives/heap.st", "FullCollectionBenchmark").slow(),
    workload!("heap-growth", "primitives/heap.st", "HeapGrowthBenchmark").slow(),
    workload!("huge-heap-growth", "primitives/heap.st", "HugeHeapGrowthBenchmark").slow(),
    workload!("crowded-scavenges", "primitives/heap.st", "CrowdedScavengesBenchmark").slow(),
    workload!("churn", "primitives/churn.st", "ChurnBenchmark").slow(),
    workload!("huge-churn", "primitives/churn.st", "HugeChurnBenchmark").slow(),
    workload!("array-churn", "primitives/churn.st", "ArrayChurnBenchmark").slow(),
    workload!("list-churn", "primitives/churn.st", "ListChurnBenchmark").slow(),
    workload!("weak-churn", "primitives/churn.st", "WeakChurnBenchmark").slow(),
    workload!("ephemeron-churn", "primitives/churn.st", "EphemeronChurnBenchmark").slow(),
];

impl Workload {
    const fn slow(self) -> Self {
        Workload { slow: true, ..self }
    }

    const fn interpreting(self, interpreted: &'static [&'static str]) -> Self {
        Workload { interpreted, ..self }
    }

    pub fn named(name: &str) -> Result<&'static Workload> {
        let found = WORKLOADS.iter().find(|workload| workload.name == name);
        found.with_context(|| format!("there is no workload named '{name}'; --list shows them"))
    }

    pub fn group(&self) -> &'static str {
        self.path.split_once('/').map_or(self.path, |(folder, _)| folder)
    }

    /// Whether it runs once, and is timed from the start of its process to the exit.
    pub fn is_command(&self) -> bool {
        self.group() == COMMANDS
    }

    pub(crate) fn is_whole_program(&self) -> bool {
        self.group() == "programs"
    }

    fn is_selected_by(&self, name: &str) -> bool {
        self.name == name || (self.group() == name && !self.slow)
    }
}

/// The workloads that `names` stand for, each once and in the catalog's order.
pub fn select(names: &[String]) -> Result<Vec<&'static Workload>> {
    for name in names {
        let known = WORKLOADS.iter().any(|workload| workload.is_selected_by(name));
        ensure!(known, "there is no workload or group named '{name}'; --list shows them");
    }
    let wanted = |workload: &&Workload| match names {
        [] => !workload.slow,
        _ => names.iter().any(|name| workload.is_selected_by(name)),
    };
    Ok(WORKLOADS.iter().filter(wanted).collect())
}
