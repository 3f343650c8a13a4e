use criterion::*;
use std::time::Duration;
fn all(c: &mut Criterion) {
    c.bench_function("sum 100", |b| {
        b.iter(|| (0..black_box(100u64)).sum::<u64>())
    });
    let mut g = c.benchmark_group("parse/long module");
    g.throughput(Throughput::Bytes(2048))
        .sampling_mode(SamplingMode::Flat);
    g.bench_function(BenchmarkId::new("utf8", 2048), |b| {
        b.iter(|| (0..black_box(2048u64)).sum::<u64>())
    });
}
criterion_group! { name = benches; config = Criterion::default().sample_size(10).nresamples(1001).warm_up_time(Duration::from_millis(50)).measurement_time(Duration::from_millis(200)); targets = all }
criterion_main!(benches);
