//! The primitives that an image declares although its own VM fails them. Simoun has to fail them too.
//!
//! Cog stands for the OpenSmalltalk VM as it is released. Nothing that it or Pharo's VM has belongs here.

use simoun_image::Heap;

use crate::pharo::Pharo;

pub struct Group {
    pub reason: &'static str,
    /// The images whose VM fails them.
    families: &'static [Pharo],
    /// As `simoun inspect` prints them. One that ends in a full stop stands for a whole plugin.
    names: &'static [&'static str],
}

const ALL: &[Pharo] = &[Pharo::No, Pharo::ForCog, Pharo::ForOwnVm];

pub const GROUPS: &[Group] = &[
    Group { reason: "retired stream primitives", families: ALL, names: &["65", "66", "67"] },
    Group {
        reason: "for the collector before Spur",
        families: ALL,
        names: &[
            "primitiveIsRoot",
            "primitiveRootTable",
            "primitiveRootTableAt",
            "primitiveSetGCBiasToGrow",
            "primitiveSetGCBiasToGrowGCLimit",
        ],
    },
    Group {
        reason: "only in special builds",
        families: &[Pharo::No],
        names: &["229", "primitiveLongRunningPrimitive", "primitiveLongRunningPrimitiveSemaphore"],
    },
    Group {
        reason: "not implemented there",
        families: ALL,
        names: &[
            "primitiveDisableModuleLoading",
            "ADPCMCodecPlugin.primitiveEncodeStereo",
            "Float64ArrayPlugin.primitiveFromFloat64Array",
        ],
    },
    Group {
        reason: "not built for Pharo",
        families: &[Pharo::ForCog, Pharo::ForOwnVm],
        names: &["MD5Plugin."],
    },
    Group {
        reason: "for a VM with an SDL window of its own",
        families: &[Pharo::ForOwnVm],
        names: &[
            "SDL2DisplayPlugin.",
            "primitiveIsVMDisplayUsingSDL2",
            "primitivePollVMSDL2Event",
            "primitiveSetVMSDL2Input",
        ],
    },
];

impl Group {
    /// An image from before Spur has other VMs, which do have some of these.
    pub fn has(&self, primitive: &str, heap: &Heap, pharo: Pharo) -> bool {
        let is_meant = |name: &&str| *name == primitive || name.ends_with('.') && primitive.starts_with(name);
        heap.dialect.is_spur() && self.families.contains(&pharo) && self.names.iter().any(is_meant)
    }
}

pub fn own_vm(pharo: Pharo) -> &'static str {
    if pharo == Pharo::ForOwnVm { "Pharo's VM" } else { "Cog" }
}
