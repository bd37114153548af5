//! The `scaleproof` command.

/// The embedded world lives on small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    scaleproof::cli::main()
}
