fn main() -> std::process::ExitCode {
    hebbflow::main(Vec::new())
}
