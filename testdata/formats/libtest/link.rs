#![feature(test)]
extern crate test;
mod lex {
    use test::{black_box, Bencher};
    #[bench]
    fn sum(b: &mut Bencher) {
        b.iter(|| (0..black_box(64u64)).sum::<u64>())
    }
    #[bench]
    fn torn(_: &mut Bencher) {
        panic!("no input")
    }
}
