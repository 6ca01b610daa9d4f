# conda env create -f environment.yml && conda activate datapipe && datapipe lab notebooks
name: datapipe
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - anywidget>=0.9
  - cloudpickle>=3
  - google-crc32c>=1.7
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbformat>=5.10
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10.1
  - pooch>=1.8
  - protobuf>=5.28
  - pyarrow>=17
  - tqdm>=4.66
  - pip
  - pip:
      - simplejpeg>=1.8
      - --editable .
