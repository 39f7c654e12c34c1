# One server is enough: the services read any fact that it loses from the table service.
apiVersion: apps/v1
kind: Deployment
metadata: { name: nats }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: nats } }
  template:
    metadata: { labels: { app: nats } }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        fsGroup: 65534
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nats
          image: nats:2.11-alpine
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          args: [nats-server, --config, /etc/nats/nats.conf]
          env:
            - name: PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: NATS_PASSWORD } }
            - name: FOLLOWER_PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: NATS_FOLLOWER_PASSWORD } }
            - { name: QUOTED_PASSWORD, value: '"$(PASSWORD)"' }
            - { name: QUOTED_FOLLOWER_PASSWORD, value: '"$(FOLLOWER_PASSWORD)"' }
          livenessProbe: { tcpSocket: { port: 8222 } }
          readinessProbe: { httpGet: { path: /healthz, port: 8222 }, periodSeconds: 2 }
          resources: { requests: { cpu: 100m, memory: 128Mi } }
          volumeMounts:
            - { name: configuration, mountPath: /etc/nats, readOnly: true }
            - { name: streams, mountPath: /tmp }
      volumes:
        - { name: configuration, configMap: { name: nats } }
        - { name: streams, emptyDir: { sizeLimit: 2Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: nats }
spec:
  selector: { app: nats }
  ports: [{ port: 4222 }]
