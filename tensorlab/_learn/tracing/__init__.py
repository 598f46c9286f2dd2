"""Running a learner's CUDA kernel with no GPU, and showing what each thread did."""
