# Build it with the channel's folder as the context: see docs/installing.md.
FROM mambaorg/micromamba:2
COPY . /tmp/channel
# Nextflow needs ps.
RUN micromamba install -y -n base -c /tmp/channel -c conda-forge methyra procps-ng && micromamba clean -ay
ENV PATH=/opt/conda/bin:$PATH
