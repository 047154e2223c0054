# English; small enough for any CPU. No prefix, like the other E5 entries.
id: intfloat/e5-small-v2
