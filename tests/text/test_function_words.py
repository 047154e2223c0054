from stylescope.text.function_words import function_words


def test_function_words_follow_the_language():
    assert {"l", "qu", "dans"} <= function_words("fr") - function_words("en")
    assert not function_words("../en")
