fn main() {
    for a in std::env::args().skip(1) {
        let p = std::path::Path::new(&a);
        let t = std::time::Instant::now();
        let c =
            downhaul_dsl::compile(&a, &std::fs::read_to_string(p).unwrap(), Some(p), &p.with_file_name("."));
        print!("{}", c.render());
        println!("== {a} {} {:?}", c.is_valid(), t.elapsed());
    }
}
