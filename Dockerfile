# The reference autoscaler: docker build --tag scaleproof-autoscaler .

# Any image with glibc, a C compiler, CA certificates and this Rust.
ARG BUILDER=rust:1.95-bookworm

FROM ${BUILDER} AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/scaleproof-autoscaler --root /built
# The program, the libraries that it loads and the certificates, and nothing else. The link keeps
# the command of Cluster Autoscaler's Deployments working.
RUN mkdir /image \
    && cp /built/bin/scaleproof-autoscaler /image/ \
    && ln -s scaleproof-autoscaler /image/cluster-autoscaler \
    && cp --parents --dereference --target-directory=/image /etc/ssl/certs/ca-certificates.crt \
        $(ldd /image/scaleproof-autoscaler | grep -o '/[^ ]*')

FROM scratch
COPY --from=build /image /
USER 65532:65532
WORKDIR /
EXPOSE 8085
ENTRYPOINT ["/scaleproof-autoscaler"]
