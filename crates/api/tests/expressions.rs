use hebbflow_api::{Expression, Value, tidy};

fn evaluate(text: &str) -> Value {
    let lookup = |name: &str| match name {
        "N" => Some(200.0.into()),
        "rule" => Some("storage".into()),
        "missing" => Some(Value::Null),
        _ => None,
    };
    let parsed = Expression::parse(text).unwrap();
    assert_eq!(Expression::parse(&parsed.to_string()).unwrap(), parsed, "{text} is written as {parsed}");
    parsed.evaluate(&lookup).unwrap()
}

#[test]
fn mathematics_is_ordinary() {
    for (text, expected) in [
        ("1/2", 0.5),
        ("-2^2", -4.0),
        ("(-2)^2", 4.0),
        ("2^-1", 0.5),
        ("2^3^2", 512.0),
        ("2**3 * 2", 16.0),
        ("8 - 3 - (2 - 1)", 4.0),
        ("8 / 4 / 2", 1.0),
        ("-7 % 3", 2.0),
        ("1e2 + 1_000 + .5", 1100.5),
        ("round(0.1 * N) + floor(0.29 * 100)", 49.0),
        ("min(3, N, 1) + max(1, 2)", 3.0),
        ("(N > 100) + (N <= 100)", 1.0),
        ("0.1 + 0.2 == 0.3", 1.0),
        ("not N < 5 and (rule == 'storage' or false)", 1.0),
        ("if(rule != \"storage\", 1, 2)", 2.0),
        ("is_null(missing) + (0 and missing) + (1 or missing)", 2.0),
    ] {
        assert_eq!(evaluate(text), expected.into(), "{text}");
    }
}

#[test]
fn what_does_not_exist_is_null() {
    for text in [
        "missing + 1",
        "missing < 1",
        "min(missing, 1)",
        "1 and missing",
        "not missing",
        "1/0",
        "sqrt(-1)",
        "missing^0",
    ] {
        assert_eq!(evaluate(text), Value::Null, "{text}");
    }
}

#[test]
fn mistakes_name_their_mend() {
    for (text, mend) in [
        ("a = 1", "=="),
        ("2N", "`*`"),
        ("0,5", "point"),
        ("1 < a < 2", "and"),
        ("(1", "`)`"),
        ("'open", "closing"),
        ("", "expected"),
    ] {
        assert!(Expression::parse(text).unwrap_err().contains(mend), "{text}");
    }
    assert!(
        Expression::parse("sqr(2)").unwrap().check_calls(&[]).unwrap_err().contains("did you mean `sqrt`")
    );
    assert!(Expression::parse(&"(".repeat(100_000)).unwrap_err().contains("nested"));
}

#[test]
fn tidying_reads_back_as_twelve_decimal_digits() {
    for exponent in -30..30 {
        let number = std::f64::consts::E * 10_f64.powi(exponent);
        assert_eq!(tidy(-number), format!("{:.11e}", -number).parse::<f64>().unwrap());
    }
}
