use hebbflow_model::{Origin, Stream};

#[test]
fn a_choice_draws_what_single_words_would() {
    for (drawn_before, count) in [(0, 0), (0, 5), (3, 8), (0, 128), (5, 300), (8, 299)] {
        let mut stream = Origin { seed: 1, sample: 2 }.stream("choice", &[]);
        for _ in 0..drawn_before {
            stream.word();
        }
        let mut twin = stream.clone();
        let mut items = Vec::from_iter(0..300);
        let mut expected = items.clone();
        stream.choose(&mut items, count);
        for index in 0..count {
            expected.swap(index, index + twin.below(300 - index));
        }
        assert_eq!((items, stream.word()), (expected, twin.word()));
    }
}

#[test]
fn streams_that_are_seeded_together_are_those_of_the_library() {
    let origin = Origin { seed: u64::MAX - 5, sample: 2 };
    let places: [(&str, &[u64]); 4] =
        [("", &[]), ("chain", &[1, 2, 3, u64::MAX]), ("bonds", &[7]), ("fills it", &[4, 3, 2, 1])];
    for count in 0..10 {
        let chosen = places.into_iter().cycle().skip(count).take(count);
        let together = Stream::at_each(chosen.clone().map(|(purpose, place)| origin.address(purpose, place)));
        let alone = chosen.map(|(purpose, place)| origin.stream(purpose, place).lanes);
        assert_eq!(Vec::from_iter(together.map(|stream| stream.lanes)), Vec::from_iter(alone));
    }
}
