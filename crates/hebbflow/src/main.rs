// The system allocator hands freed models back to the kernel, and faulting them in again costs a sixth of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hebbflow::main(Vec::new())
}
