#![feature(test)]
extern crate test;
#[cfg(test)]
mod lex {
    use test::{black_box, Bencher};
    #[test]
    fn unit() {}
    #[bench]
    fn sum(b: &mut Bencher) {
        b.bytes = 4096;
        b.iter(|| (0..black_box(4096u64)).sum::<u64>())
    }
    #[bench]
    fn empty(b: &mut Bencher) {
        b.iter(|| black_box(1))
    }
}
