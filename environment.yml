# conda env create -f environment.yml && conda activate tensorlab && tensorlab lab
name: tensorlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numba>=0.61,<0.69
  - numpy>=2.0
  - absl-py>=2.1
  - scipy>=1.13
  - jupyterlab>=4.5
  - matplotlib-base>=3.9
  - ipywidgets>=8.1
  - tqdm>=4.66
  - pytest>=8
  - pytest-xdist>=3.8
  - hypothesis>=6.130
  - nbval>=0.11
  - distributed>=2025.1
  - pip
  - pip:
      # tensorlab itself, with the corpus and diastatic-malt.
      - --editable .[test]
