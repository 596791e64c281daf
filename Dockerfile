FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt /source && rm -r /source \
    && useradd --create-home crowdqc && install -d -o crowdqc -m 700 /data

USER crowdqc
ENV CROWDQC_HOME=/data CROWDQC_LOG_FORMAT=json
EXPOSE 8000
ENTRYPOINT ["crowdqc"]
CMD ["serve", "--host", "0.0.0.0"]
