FROM scaleproof-standin/moto:local
COPY server.py /usr/local/lib/localstack-standin.py
ENV MOTO_ACCOUNT_ID=000000000000
EXPOSE 4566
ENTRYPOINT ["/usr/bin/python3", "/usr/local/lib/localstack-standin.py"]
