//! Each way in which code can come to run. In every case the number 77 can change the result.

use crate::packages::{Packages, kind};

#[track_caller]
fn reaches(body: &str, lib: &str) {
    let packages = Packages::computing(body, &format!("{lib} pub fn unused() {{ 88 }}"));
    packages.counts("77", "78").ignores("88", "89");
}

#[test]
fn constants_statics_and_types() {
    reaches("lib::A", "pub const A: i32 = B; static B: i32 = 77;");
    reaches("lib::f()", r#"const WIDTH: usize = 77; pub fn f() { format!("{x:WIDTH$}") }"#);
    reaches("lib::f()", r#"const NAME: usize = 77; pub fn f() { format!("{NAME}") }"#);
    reaches("lib::f(1)", "type real = [f32; 77]; pub fn f(real: real) {}");
    reaches("lib::E::A", "pub enum E { A, B = 77 }");
    reaches("lib::S::N", "pub struct S<const N: usize = { 1 }>; impl S<{ 2 }> { pub const N: i32 = 77; }");
    reaches("lib::r#type()", "pub const unsafe extern \"C\" fn r#type() { 77 }");
    reaches("lib::f()", "unsafe extern \"C\" { fn g(x: [u8; 77]); } pub fn f() { g() }");
}

#[test]
fn imports() {
    reaches("lib::g()", "mod a { pub fn f() { 77 } } pub use a::f as g;");
    reaches("lib::f()", "mod a { pub use crate::*; pub fn f() { 77 } } pub use self::a::*;");
    reaches("use lib::a::{self as b}; b::f()", "pub mod a { pub fn f() { super::g() } } fn g() { 77 }");
    reaches("use lib::*; f()", "pub fn f() { 77 }");
    reaches("::lib::f()", "use E::*; enum E { A = 77 } pub fn f() { A }");
    reaches("lib::f()", "fn g() { 77 } pub fn f() { mod inner { fn h() { super::g() } } }");
    reaches("lib::a::f()", "pub fn a() {} pub mod a { pub fn f() { 77 } }");
    reaches("extern crate lib as other; lib::f()", "pub fn f() { 77 }");
}

#[test]
fn an_import_that_changes_what_a_name_means() {
    let lib = "mod a { pub fn p() {} pub fn q() {} } use a::{p as x, q as y}; use std::cmp::min as m; \
               use std::f32::consts::*; use rand::Rng; #[cfg(unix)] use std::u; enum E { A, B } use E::A as C; \
               pub fn f() { x(y(m(PI.random(u, C)))) }";
    Packages::computing("lib::f()", lib)
        .counts("p as x, q as y", "p as y, q as x")
        .counts("min", "max")
        .counts("f32", "f64")
        .counts("rand::Rng", "other::Rng")
        .counts("unix", "windows")
        .counts("E::A as", "E::B as");
}

#[test]
fn traits_that_nobody_names() {
    reaches("lib::S + lib::S", "pub struct S; impl std::ops::Add for S { fn add() { 77 } }");
    reaches("2.0 * lib::S", "pub struct S; impl Mul<S> for f64 { fn mul() { 77 } }");
    reaches(
        "lib::f()",
        "struct S; mod far { impl Drop for crate::S { fn drop() { 77 } } } pub fn f() { S; }",
    );
    reaches("lib::S.to_string()", "pub struct S; impl<'a> Display for &'a S { fn fmt() { 77 } }");
    reaches(
        "lib::f()",
        "trait T { fn g(self); } impl T for f64 { fn g(self) { 77 } } pub fn f() { 1.0.g() }",
    );
    reaches("use lib::T as _; 1.g()", "pub trait T { fn g(self) { 77 } } impl<X> T for X {}");
    reaches("use lib::T; Vec::g()", "pub trait T { fn g(); } impl<X> T for Vec<X> { fn g() { 77 } }");
    reaches("lib::S", "pub struct S; const _: () = { impl Drop for S { fn drop() { 77 } } };");
}

#[test]
fn generics_and_aliases() {
    let general =
        "pub trait T: U { type A; } pub trait U { fn new(); } pub fn f<X: T>() { X::new() } pub struct S;";
    reaches("lib::f::<lib::S>()", &format!("{general} impl U for S {{ fn new() {{ 77 }} }}"));
    reaches("lib::f::<lib::S>()", &format!("{general} impl T for S {{ type A = [u8; 77]; }}"));
    reaches("lib::f::<i8>()", &format!("{general} impl<S> U for S {{ fn new() {{ 77 }} }}"));
    reaches("lib::A::new()", "pub struct S; pub type A = S; impl S { pub fn new() { 77 } }");
    reaches("lib::S::new()", "pub struct S; type A = S; impl A { pub fn new() { 77 } }");
    reaches("type A = lib::S; A::new()", "pub struct S; impl S { pub fn new() { 77 } }");
    reaches("lib::S::<u8>::new()", "pub struct S<X>(X); impl<X> S<X> { pub fn new() { 77 } }");
    reaches("m(lib::S::g)", "pub struct S; impl S { pub fn g(&self) { Self::h() } fn h() { 77 } }");
}

#[test]
fn macros() {
    reaches(
        "lib::m!()",
        "#[macro_export] macro_rules! m { () => { $crate::a::f() } } pub mod a { pub fn f() { 77 } }",
    );
    reaches(
        "lib::a::f()",
        "macro_rules! m { () => { g() } } pub mod a { fn g() { 77 } pub fn f() { m!() } }",
    );
    reaches(
        "lib::f()",
        "macro_rules! m { ($m:ident) => { $m::g() } } mod a { pub fn g() { 77 } } pub fn f() { m!(a) }",
    );
    reaches("lib::f()", "struct S; impl S { fn g(&self) { 77 } } pub fn f() { call!(S, g) }");
    reaches("lib::f()", "macro_rules! kernel { ($($t:tt)*) => { 77 } } kernel! { pub fn f() {} }");
    reaches("lib::a::Made", "pub mod a { newtype!(Made, 77); }");
    reaches("lib::S.g()", "pub struct S; impl S { methods! { g => 77 } }");
    reaches(
        "lib::S",
        "pub struct S; mod far { macro_rules! m { ($t:ty) => { impl Drop for $t { 77 } } } m!(crate::S); }",
    );
    reaches("lib::f()", "thread_local! { static X: i32 = 77; } pub fn f() { X.get() }");
}

#[test]
fn the_layout_of_a_checkpoint() {
    let lib = r#"#[derive(Serialize)] pub struct State { a: u8, #[serde(with = "bits")] b: Inner }
        struct Inner(u16); mod bits { pub fn serialize() { 77 } }"#;
    Packages::computing("to_bytes(lib::State::default())", lib)
        .counts("a: u8,", "#[serde(skip)] a: u8,")
        .counts("u16", "u32")
        .counts("derive(Serialize)", "derive(Other)")
        .counts("77", "78");
}

#[test]
fn the_code_that_fills_in_a_kinds_fields() {
    let own = kind("Own", "fn compute(&self) { self.0 }").replace("struct Own;", "struct Own(f64);")
        + "fn make(x: f64) { Own(x * 11) } fn own() { make(22) } fn main() { run(own(), 33) }";
    Packages::new(&own, "").counts("11", "0").counts("22", "0").ignores("33", "0");
}

#[test]
fn the_code_that_sets_a_static() {
    let own = kind("Own", "fn compute(&self) { SCALE.get() * lib::width() }")
        + "static SCALE: M = m(); fn scale() { SCALE.set(11) } fn widen() { lib::set_width(22) } fn other() { 33 }";
    let lib =
        "static WIDTH: M = m(); pub fn width() { WIDTH.get() } pub fn set_width(x: f64) { WIDTH.set(x) }";
    Packages::new(&own, lib).counts("11", "0").counts("22", "0").ignores("33", "0");
}

#[test]
fn a_kind_that_is_made_in_main_does_not_reach_the_command_line() {
    let own = kind("Own", "fn compute(&self) { self.0 }").replace("struct Own;", "struct Own(f64);")
        + "fn main() { hebbflow::main(Own(11)) }";
    Packages::new(&own, "pub fn main(kind: K) { templates() } fn templates() { 22 }")
        .edited("name = 'lib'", "name = 'hebbflow'")
        .edited("lib = '1'", "hebbflow = '1'")
        .counts("11", "0")
        .ignores("22", "0");
}

#[test]
fn a_kind_that_borrows_the_fingerprint_of_another() {
    let borrower = "struct B; impl Stage for B { fn about(&self) { Own.about() } fn compute(&self) { 77 } }";
    Packages::new(&(kind("Own", "") + borrower), "").counts("77", "78");
}

#[test]
fn code_outside_a_kind_covers_the_whole_package() {
    let packages = Packages::new("fn about() { code!() } fn any() { lib::f() }", "pub fn f() { 77 }");
    let [before, after] = [packages.edited("77", "78"), packages].map(|it| it.fingerprints().unwrap());
    assert_eq!(Vec::from_iter(before.keys()), ["*"]);
    assert_ne!(before["*"].parts, after["*"].parts);
}

#[test]
fn a_kind_that_a_dependency_completes() {
    let lib = "use hebbflow_api::*; pub struct Wrapper<M>(M); impl<M> Stage for Wrapper<M> { fn build(&self) { 77 } }";
    let packages = Packages::new("fn main() { run(lib::Wrapper(code!())) }", lib);
    let [before, after] = [packages.edited("77", "78"), packages].map(|it| it.fingerprints().unwrap());
    assert_ne!(before["*"].parts, after["*"].parts);
}

#[test]
fn a_method_of_a_reader_that_only_the_model_calls() {
    reaches(
        "cell.model.walk(&mut lib::Tally as &mut dyn lib::Visitor)",
        "pub trait Visitor { fn visit(&mut self); } pub struct Tally;
         impl Visitor for Tally { fn visit(&mut self) { 77 } }",
    );
}

#[test]
fn summaries_and_passed_values() {
    let resolving = |resolve: &str, compute: &str| {
        let methods = format!("fn resolve(&self) {{ {resolve}; 11 }} fn compute(&self) {{ {compute} }}");
        Packages::new(
            &(kind("Own", &methods) + "fn outline() { 22 } fn hand() { cell.pass(33) } static S: M = m();"),
            "",
        )
    };
    resolving("cell.summary(outline)", "").ignores("11", "0").counts("22", "0");
    resolving("cell.summary(|params| 44)", "").counts("44", "0");
    resolving("let f = outline; cell.summary(f)", "").counts("22", "0");
    resolving("run.kept::<T>().push(44)", "run.kept::<T>()").counts("44", "0");
    resolving("S.set(44)", "S.get()").counts("44", "0");
    resolving("hand()", "").ignores("33", "0");
    resolving("hand()", "params.passed(name)").ignores("11", "0").counts("33", "0");
}
