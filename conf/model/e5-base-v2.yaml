# English. One of the 13 in Icard et al. 2026. They use no prefix.
id: intfloat/e5-base-v2
