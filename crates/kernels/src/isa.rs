use std::sync::OnceLock;

/// An instruction set that this processor has: no other can be constructed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(pub(crate) Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    /// Slowest first.
    pub fn supported() -> Vec<Isa> {
        #[allow(unused_mut)]
        let mut levels = vec![Level::Portable];
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            if has!("avx2", "bmi1", "bmi2", "popcnt") {
                levels.push(Level::Avx2);
                if has!("avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni") {
                    levels.push(Level::Avx512);
                }
            }
        }
        levels.into_iter().map(Isa).collect()
    }

    /// The one that `HEBBFLOW_ISA` names if the processor has it, or else the fastest.
    #[inline]
    pub fn active() -> Isa {
        static ACTIVE: OnceLock<Isa> = OnceLock::new();
        *ACTIVE.get_or_init(|| {
            let (supported, wanted) = (Isa::supported(), std::env::var("HEBBFLOW_ISA").unwrap_or_default());
            let named = supported.iter().find(|isa| isa.name() == wanted);
            *named.unwrap_or(&supported[supported.len() - 1])
        })
    }

    /// Runs `work` as compiled for this instruction set, for loops that are too tangled with a model to be kernels.
    /// It must be `#[inline(always)]`, and so must whatever it calls that is to gain.
    #[inline]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        run(self, work)
    }

    /// The width of a vector register, by which callers weigh one method against another.
    pub fn register_bytes(self) -> usize {
        match self.0 {
            Level::Portable => 16,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => 32,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => 64,
        }
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "avx512",
        }
    }
}

/// Stands in a loop whose body is vector code already. The compiler would otherwise gather a lane from each turn.
#[inline(always)]
pub fn keep_loop_scalar() {
    std::hint::black_box(());
}

/// Defines a function that takes an [`Isa`] first, and runs its body as compiled for that instruction set.
/// Whatever the body calls must be `#[inline(always)]`. After `with R`, the body knows that set's `Register` as `R`.
macro_rules! kernel {
    ($(#[$meta:meta])* $vis:vis fn $name:ident $([$($generics:tt)*])? ($($arg:ident: $type:ty),* $(,)?)
        $(-> $result:ty)? $(, with $register:ident)? $body:block) => {
        $(#[$meta])*
        $vis fn $name $(<$($generics)*>)? (isa: $crate::Isa, $($arg: $type),*) $(-> $result)? {
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
            fn avx2 $(<$($generics)*>)? ($($arg: $type),*) $(-> $result)? {
                $(type $register = std::arch::x86_64::__m256i;)?
                $body
            }
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
            fn avx512 $(<$($generics)*>)? ($($arg: $type),*) $(-> $result)? {
                $(type $register = std::arch::x86_64::__m512i;)?
                $body
            }
            match isa.0 {
                $crate::isa::Level::Portable => {
                    $(type $register = $crate::register::Portable;)?
                    $body
                }
                // SAFETY: an `Isa` exists only for features that the processor has.
                #[cfg(target_arch = "x86_64")]
                $crate::isa::Level::Avx2 => unsafe { avx2($($arg),*) },
                // SAFETY: as above.
                #[cfg(target_arch = "x86_64")]
                $crate::isa::Level::Avx512 => unsafe { avx512($($arg),*) },
            }
        }
    };
}

kernel! {
    fn run[T, Work: FnOnce() -> T](work: Work) -> T {
        work()
    }
}
