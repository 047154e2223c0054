# Small enough for any laptop, and good only for trying things out. For a study, set generator.model.
model: HuggingFaceTB/SmolLM2-135M-Instruct
