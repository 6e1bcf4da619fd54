FROM python:3.11-slim
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --create-home emberwatch && install -d -o emberwatch -m 700 /data
USER emberwatch
WORKDIR /data
EXPOSE 8470
ENTRYPOINT ["emberwatch"]
CMD ["watch", "--data-dir", "/data", "--host", "0.0.0.0", "--port", "8470"]
