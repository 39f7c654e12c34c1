# From the repository's root: docker build -f deploy/Dockerfile -t cardhall .
FROM python:3.11-slim AS build
RUN python -m venv /opt/cardhall
WORKDIR /source
COPY requirements/runtime.txt requirements/
RUN /opt/cardhall/bin/pip install --no-cache-dir --requirement requirements/runtime.txt
COPY pyproject.toml README.md ./
COPY protos protos
COPY libs libs
COPY services/cardhall services/cardhall
COPY tools/cardhall tools/cardhall
RUN /opt/cardhall/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/cardhall cardhall \
    && install -d -o cardhall -g cardhall -m 700 /var/lib/cardhall /etc/cardhall/secrets
COPY --from=build /opt/cardhall /opt/cardhall
ENV PATH=/opt/cardhall/bin:$PATH
USER 10001:10001
WORKDIR /var/lib/cardhall
EXPOSE 7350 7380 8350
ENTRYPOINT ["cardhall"]
CMD ["--help"]
