//! Having code made. For optimised code the heap is read here, the rest is done on the compiler's thread,
//! and what the code assumes is checked again when it is installed.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use simoun_compiler::{Assumptions, Decision, Graph, MachineCode, Refusal, Request, Start, Tier, Unit};
use simoun_image::shared::RoutineId;
use simoun_image::{Header, Oop};
use simoun_profiler::picking::quick_code_ration;

use super::{Compilations, Jit};
use crate::code::{Code, Version};
use crate::common::{Activity, JitMode};
use crate::processes::Events;

/// What stays on the VM's thread while a graph is being compiled.
pub struct Job {
    pub request: Request,
    pub literals: Vec<Oop>,
    assumptions: Assumptions,
    decisions: Vec<Decision>,
}

type Compiled = Result<MachineCode, Refusal>;

pub struct Jobs {
    pub pending: FxHashMap<u64, Job>,
    /// What optimising has taken from the VM's thread, which with one core is all of it.
    optimising_time: Duration,
    has_own_core: bool,
    next_number: u64,
    graphs: Sender<(u64, Graph, bool)>,
    finished: Receiver<(u64, Compiled, Duration)>,
}

impl Jobs {
    /// The thread ends when this is dropped. There is none unless there are `events` for it to post to.
    pub fn new(events: Option<Events>) -> std::io::Result<Jobs> {
        let ((graphs, queue), (results, finished)) = (channel::<(u64, Graph, bool)>(), channel());
        let has_own_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        if let Some(events) = events {
            let stack_bytes = simoun_host::budget::Part::DeepStack.bytes();
            std::thread::Builder::new().name("compiler".into()).stack_size(stack_bytes).spawn(move || {
                simoun_host::never_preempt_others();
                while let Some((number, graph, wants_listing)) = next_job(&queue, has_own_core) {
                    let start = Instant::now();
                    let compiled = compile(graph, wants_listing);
                    if results.send((number, compiled, start.elapsed())).is_ok() {
                        events.request(crate::processes::Request::Install);
                    }
                }
            })?;
        }
        Ok(Jobs {
            pending: FxHashMap::default(),
            optimising_time: Duration::ZERO,
            has_own_core,
            next_number: 0,
            graphs,
            finished,
        })
    }
}

/// Jobs come in bursts, and waking this thread for each would cost the VM's more than building it did.
fn next_job<T>(queue: &Receiver<T>, may_spin: bool) -> Option<T> {
    const PATIENCE: Duration = Duration::from_micros(200);
    let start = Instant::now();
    while may_spin && start.elapsed() < PATIENCE {
        match queue.try_recv() {
            Ok(job) => return Some(job),
            Err(_) => std::thread::yield_now(),
        }
    }
    queue.recv().ok()
}

fn compile(graph: Graph, wants_listing: bool) -> Compiled {
    contained(|| simoun_compiler::compile(graph, wants_listing))
}

/// A fault in the compiler only leaves that routine where it was.
fn contained<T>(step: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Refusal::Fault(text.unwrap_or_default().to_owned()))
    })
}

impl Jit<'_> {
    fn busy_time(&self) -> Duration {
        self.compilations.started.elapsed().saturating_sub(self.statistics.idle_time)
    }

    /// A large program may have thousands of routines that are only just hot enough. They take turns,
    /// and the hottest ask most often.
    pub(super) fn can_afford_quick_code(&self) -> bool {
        let ration = quick_code_ration(self.busy_time());
        self.compilations.options.jit == JitMode::Eager || self.statistics.quick_compilations < ration
    }

    /// A flat profile has hundreds of routines that are barely hot. Rationing the optimiser keeps them
    /// from costing more than they gain, and the hottest, which ask most often, are served first.
    pub(super) fn can_afford_optimising(&self) -> bool {
        const QUEUED: usize = 2;
        const SHARE: u32 = 12;
        let (jobs, busy) = (&self.compilations.jobs, self.busy_time());
        self.compilations.options.jit == JitMode::Eager
            || jobs.pending.len() < QUEUED && jobs.optimising_time < busy / SHARE + Duration::from_millis(2)
    }

    /// Does nothing if that code is there already, on its way, or has been refused.
    pub(super) fn compile(&mut self, request: Request, why: &'static str) {
        let key = (request.tier, request.start);
        if !self.may_compile(request.routine) || self.code.tiers(request.routine).versions.contains_key(&key)
        {
            return;
        }
        if request.tier == Tier::Optimised
            && let Some(limit) = &mut self.compilations.options.optimise_limit
        {
            let Some(left) = limit.checked_sub(1) else { return };
            *limit = left;
        }
        log::debug!(target: "compiler", "picked {}: {why}", self.code.describe_request(self.heap, request));
        let (start, interrupted) = (Instant::now(), Activity::COMPILING.begin(self.code.shared()));
        self.code.tiers_mut(request.routine).versions.insert(key, Version::Pending);
        let printed = &self.compilations.options.printed;
        let wants_listing =
            !printed.is_empty() && printed.contains(&self.code.routine_name(self.heap, request.routine));
        let outcome = match (request.tier, request.start) {
            (Tier::Quick, Start::Activation | Start::Loop(_)) => self.translate(request, wants_listing),
            _ => self.build(request, wants_listing),
        };
        outcome.unwrap_or_else(|refusal| self.refuse(request, &refusal));
        interrupted.begin(self.code.shared());
        let spent = start.elapsed();
        self.statistics.foreground_compile_time += spent;
        self.compilations.jobs.optimising_time +=
            if request.tier == Tier::Optimised { spent } else { Duration::ZERO };
    }

    /// From now on a change to what the code has built in cancels the job.
    fn start_job(&mut self, job: &Job) {
        job.literals.iter().for_each(|&literal| self.heap.set_flag(literal, Header::KNOWN, true));
        for &binding in &job.assumptions.bindings {
            self.heap.set_flag(job.literals[binding as usize], Header::WATCHED, true);
            self.compilations.watches += 1;
        }
    }

    /// Quick code is made in less time than it would take to wake another thread.
    fn translate(&mut self, request: Request, wants_listing: bool) -> Result<(), Refusal> {
        let (mut compiled, literals) =
            contained(|| simoun_compiler::translate(self, request, wants_listing))?;
        if !self.recorder.explains() {
            compiled.maps.positions.clear();
        }
        let job = Job { request, literals, assumptions: Assumptions::default(), decisions: Vec::new() };
        self.start_job(&job);
        self.install(job, Ok(compiled));
        Ok(())
    }

    fn build(&mut self, request: Request, wants_listing: bool) -> Result<(), Refusal> {
        let Unit { graph, literals, assumptions, decisions } =
            contained(|| simoun_compiler::build(self, request))?;
        let job = Job { request, literals, assumptions, decisions };
        self.start_job(&job);
        if matches!(request.start, Start::FastPath(_)) || self.compilations.options.jit == JitMode::Eager {
            self.install(job, compile(graph, wants_listing));
            return Ok(());
        }
        let jobs = &mut self.compilations.jobs;
        jobs.next_number += 1;
        jobs.pending.insert(jobs.next_number, job);
        jobs.graphs
            .send((jobs.next_number, graph, wants_listing))
            .expect("the compiler's thread outlives its faults");
        Ok(())
    }

    /// For a copy of the process. The jobs that the parent's thread had are asked for afresh.
    pub fn replace_thread(&mut self) -> std::io::Result<()> {
        let Compilations { options, events, jobs, .. } = &mut *self.compilations;
        let has_thread = options.jit.has_thread();
        // Its channels may have been in use, so they are not dropped.
        let mut former =
            ManuallyDrop::new(std::mem::replace(jobs, Jobs::new(has_thread.then(|| events.clone()))?));
        former.pending.drain().for_each(|(_, job)| self.vacate(job.request));
        Ok(())
    }

    pub fn install_finished_code(&mut self) {
        let start = Instant::now();
        while let Ok((number, compiled, time)) = self.compilations.jobs.finished.try_recv() {
            self.statistics.background_compile_time += time;
            if let Some(job) = self.compilations.jobs.pending.remove(&number) {
                if !self.compilations.jobs.has_own_core {
                    self.compilations.jobs.optimising_time += time;
                }
                self.install(job, compiled);
            }
        }
        self.statistics.foreground_compile_time += start.elapsed();
    }

    fn refuse(&mut self, request: Request, refusal: &Refusal) {
        self.code.tiers_mut(request.routine).versions.insert((request.tier, request.start), Version::Refused);
        if *refusal != Refusal::NoFastPath {
            let report = format!("{}: {refusal}", self.code.describe_request(self.heap, request));
            log::warn!(target: "compiler", "refused {report}");
            self.statistics.refused.push(report);
        }
    }

    fn install(&mut self, job: Job, compiled: Compiled) {
        let request = job.request;
        let compiled = match compiled {
            Ok(compiled) if compiled.bytes.len() <= self.code.zone.capacity() / 4 => compiled,
            Ok(_) => return self.refuse(request, &Refusal::TooLarge),
            Err(refusal) => return self.refuse(request, &refusal),
        };
        let literal = |index: u16| job.literals[index as usize];
        let still_holds =
            job.assumptions.lookups.iter().all(|&lookup| {
                self.lookup_holds(lookup, literal(lookup.selector), lookup.above.map(literal))
            });
        let room = still_holds
            .then(|| self.code.zone.allocate(compiled.bytes.len() + 8 * job.literals.len()))
            .flatten();
        let Some(start) = room else { return self.vacate(request) };
        self.code.zone.write(start, &compiled.bytes);
        let literals: Vec<u64> = job.literals.iter().map(|literal| literal.bits()).collect();
        self.code.zone.write(start + compiled.bytes.len(), bytemuck::cast_slice(&literals));
        let code = Rc::new(Code {
            routine: request.routine,
            tier: request.tier,
            entered: request.start,
            start,
            entry: start + compiled.entry,
            instruction_bytes: compiled.bytes.len(),
            literal_count: job.literals.len(),
            parameter_count: compiled.parameter_count,
            // They are kept for as long as the code is, and a copy has no spare capacity.
            maps: compiled.maps.clone(),
            decisions: job.decisions,
            is_valid: Cell::new(true),
            conversions: Cell::new(0),
        });
        if job.literals.iter().any(|&literal| self.heap.is_young(literal)) {
            self.code.zone.young.push(code.clone());
        }
        self.code.zone.register(code.clone());
        for &lookup in &job.assumptions.lookups {
            let hash = self.sends().selector_hash(literal(lookup.selector));
            self.compilations.dependents.add(hash, &code, lookup);
        }
        self.profiling().profile_code(&code);
        log::debug!(target: "compiler", "compiled {}: {} bytes", self.code.describe_request(self.heap, request), code.instruction_bytes);
        for decision in &code.decisions {
            let callee = || {
                decision
                    .callee
                    .map_or("a send".to_owned(), |callee| self.code.routine_name(self.heap, callee))
            };
            let caller =
                || self.code.routine_name(self.heap, code.maps.scopes[decision.scope as usize].routine);
            log::trace!(target: "compiler", "  {} at {} of {}: {}", callee(), decision.pc, caller(), decision.outcome);
        }
        if let Some(listing) = compiled.listing {
            simoun_host::report(format_args!(
                "{}\n{listing}\n",
                self.code.describe_request(self.heap, request)
            ));
        }
        let counts = &mut self.statistics;
        counts.code_bytes += code.size() as u64;
        *match (request.start, request.tier) {
            (Start::FastPath(_), _) => &mut counts.fast_paths,
            (Start::Loop(_), _) => &mut counts.loop_compilations,
            (_, Tier::Quick) => &mut counts.quick_compilations,
            (_, Tier::Optimised) => &mut counts.optimised_compilations,
        } += 1;
        self.code
            .tiers_mut(request.routine)
            .versions
            .insert((request.tier, request.start), Version::Ready(code));
        if request.start == Start::Activation {
            self.use_best_code(request.routine);
        }
    }

    pub(super) fn use_best_code(&mut self, id: RoutineId) {
        let best = self.code.tiers(id).best(Start::Activation).map(|code| code.entry);
        self.set_code(id, best);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_the_compiler_is_a_refusal_that_names_it() {
        let refusal = contained::<()>(|| panic!("no register for v{}", 7)).unwrap_err();
        assert_eq!(refusal, Refusal::Fault("no register for v7".to_owned()));
    }
}
