FROM scaleproof-standin/moto:local
COPY server.py /usr/local/lib/localstack-standin.py
EXPOSE 4566
ENTRYPOINT ["/usr/bin/python3", "/usr/local/lib/localstack-standin.py"]
